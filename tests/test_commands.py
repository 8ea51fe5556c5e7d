"""list, show, grade and doctor, as a user types them."""

import json
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).parent.parent
RIGHT, WRONG = (ROOT / "examples" / name for name in ("alert_report.py", "alert_report_first_try.py"))
TRACK = """alert-report precision-recall-curve average-precision roc-auc expected-precision inspection-queue
    frozen-threshold pump-detector test-the-report"""


def test_list_is_in_teaching_order_with_your_own_last(cli, tmp_path):
    (tmp_path / "challenges/a-first").mkdir(parents=True)
    (tmp_path / "challenges/a-first/challenge.toml").write_text('title = "Mine"')
    assert [line.split()[0] for line in cli("list").stdout.splitlines()] == [*TRACK.split(), "a-first"]


def test_list_in_a_course_folder_sets_its_challenges_apart(cli):
    assert cli("course", "new", ".", "--challenge", "roc-auc").returncode == 0
    done = cli("list")
    others = TRACK.replace("roc-auc", "").split()
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["roc-auc", *others]
    assert done.stderr.startswith("In this course:")


def test_show_prints_the_prompt(cli):
    assert cli("show", "alert-report").stdout == (ROOT / "challenges/alert-report/prompt.md").read_text()


def test_every_command_has_help(cli):
    from grader.cli import main

    for name in main.list_commands(None):
        assert main.get_command(None, name).help
        assert f"  {name} " in cli("--help").stdout


@pytest.mark.parametrize(("view", "schema"), [("student", "student-report"), ("instructor", "report")])
def test_json_follows_the_published_schema(cli, backend, view, schema):
    done = cli("grade", "alert-report", WRONG, "--format=json", "--view", view, "--sandbox", backend)
    report = json.loads(done.stdout)
    jsonschema.validate(report, json.loads((ROOT / f"docs/{schema}.schema.json").read_text()))
    assert (done.returncode, report["sandbox"], "provenance" in report) == (1, backend, view == "instructor")
    assert [found["mistake"] for found in report["diagnosis"]] == ["strict_threshold"]


def test_exit_codes_and_report_files(cli, tmp_path):
    native = {"GRADER_SANDBOX": "native"}
    assert cli("grade", "alert-report", RIGHT, env=native).returncode == 0
    files = ["--report", "junit=out/a.xml", "--report", "html=out/a.html"]
    done = cli("grade", "alert-report", WRONG, "--min-percent=50", *files, env=native)
    assert done.returncode == 0
    assert "Likely mistake: Strict threshold" in done.stdout
    assert "<testsuite" in (tmp_path / "out/a.xml").read_text()
    assert "Strict threshold" in (tmp_path / "out/a.html").read_text()
    (tmp_path / "work.pdf").write_bytes(b"%PDF-1.7")
    assert cli("grade", "alert-report", "work.pdf", "--min-percent=0", env=native).returncode == 1
    assert cli("grade", "alert-report", RIGHT, "--report", "pdf=a").returncode == 2


def test_doctor(cli, backend, tmp_path):
    no_engine = {"DOCKER_HOST": f"unix://{tmp_path}/absent.sock"} if backend == "native" else {}
    facts = json.loads(cli("doctor", "--format=json", env=no_engine).stdout)
    assert facts["sandbox"] == backend
    assert facts["image"].startswith("challenge-grader:")
    assert "seccomp" in facts[backend]["enforces"]
