import json
import shutil

import pytest
from installations import RIGHT, WRONG, succeed


@pytest.fixture(params=["from_wheel", "from_git"])
def command(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = request.getfixturevalue(request.param)
    imported = succeed(command.with_name("python"), "-c", "import grader, sandbox; print(grader, sandbox)")
    assert imported.count(str(command.parents[1])) == 2
    return command


def test_it_grades_a_bundled_challenge(command, backend):
    options = ["--sandbox", backend, "--format", "json", "--report", "html=page.html", "--min-percent", 0]
    report = json.loads(succeed(command, "grade", "alert-report", WRONG, *options))
    assert report["sandbox"] == backend
    assert 0 < report["score"] < report["max_score"]
    assert report["diagnosis"]


def test_a_student_can_start_and_check(command):
    succeed(command, "start", "alert-report", "work")
    shutil.copy(RIGHT, "work/solution.py")
    report = json.loads(succeed(command, "check", "work", "--format", "json"))
    assert report["score"] == report["max_score"] > 0
