"""A submission that fools only plain pytest, through the real commands."""

import json
from xml.etree import ElementTree

from disputable import ALWAYS_EQUAL


def test_grade_tells_the_student_once_and_the_instructor_everything(cli, disputable, solution, tmp_path):
    grade = ["grade", disputable, solution(ALWAYS_EQUAL), "--sandbox=native"]
    done = cli(*grade, "--report=junit=a.xml", "--report=json=a.json", "--report=html=a.html")
    assert done.returncode == 4, done.stdout + done.stderr
    assert "0 of 2 points so far" in done.stdout
    for text in (done.stdout, *((tmp_path / name).read_text() for name in ("a.xml", "a.html"))):
        assert " ".join(text.split()).count("a person will look") == 1
        assert "4711" not in text
    assert json.loads((tmp_path / "a.json").read_text())["under_review"]
    assert ElementTree.parse(tmp_path / "a.xml").find(".//error[@type='under_review']") is not None

    shown = cli(*grade, "--view=instructor").stdout
    assert shown.count("(disputed, 0/1)") == shown.count("Plain run:  passed") == 2
    assert "4711" in shown


def test_check_says_when_a_person_will_look(cli, disputable, tmp_path):
    cli("start", disputable, "work")
    (tmp_path / "work/solution.py").write_text(ALWAYS_EQUAL)
    done = cli("check", "work")
    assert done.returncode == 4, done.stdout + done.stderr
    assert "on the work that you hand in, a person will look" in " ".join(done.stdout.split())
