"""Runs the action's own shell steps and the GitLab recipes' scripts, and lints the workflows."""

import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from disputable import ALWAYS_EQUAL
from installations import ROOT, WRONG, commit_all, succeed

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
_, INSTALL, RUN = ACTION["runs"]["steps"]
BASH = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not on PATH")


@needs("actionlint")
def test_actionlint_accepts_every_workflow_and_its_use_of_the_action(tmp_path):
    workflows = tmp_path / ".github/workflows"
    shutil.copytree(ROOT / ".github/workflows", workflows)
    shutil.copy(ROOT / "action.yml", tmp_path)
    for recipe in (ROOT / "examples/ci/github").iterdir():
        # actionlint checks the inputs of a local action only.
        (workflows / recipe.name).write_text(recipe.read_text().replace("OWNER/challenge-grader@main", "./"))
    succeed("git", "init", tmp_path)
    assert succeed("actionlint", cwd=tmp_path) == ""
    assert len(list(workflows.iterdir())) == 4


@needs("shellcheck")
def test_shellcheck_accepts_the_scripts():
    scripts = [(ROOT / "grader/gradescope" / name).read_text() for name in ("setup.sh", "run_autograder")]
    for script in (INSTALL["run"], RUN["run"], *scripts):
        assert succeed("shellcheck", "--shell=bash", "-", input=script) == ""


@pytest.fixture
def repository(write_tree, make_challenge):
    """It holds files that would break a step which imported from it."""
    folder = write_tree({"venv.py": "raise SystemExit(9)", "json.py": "raise SystemExit(9)"})
    challenge = make_challenge(
        "def double(x):\n    return 2 * x\n",
        public="from solution import double\ndef test_three():\n    assert double(3) == 6\n",
        hidden="from solution import double\ndef test_four():\n    assert double(4) == 8\n",
    )
    shutil.copytree(challenge, folder / "challenges/my example")
    return folder


@pytest.fixture
def course(cli, repository, tmp_path):
    """A running course server, as the variables by which a student reaches it."""
    folder = tmp_path / "course"
    cli("course", "new", folder, "--challenge", repository / "challenges/my example")
    (folder / "roster.csv").write_text("student\ns001\n")
    (invited,) = csv.DictReader(cli("course", "invite", folder).stdout.splitlines())
    command = [sys.executable, "-m", "grader", "serve", folder, "--port", "0", "--sandbox", "native"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))
            yield {"GRADER_URL": url, "GRADER_TOKEN": invited["token"]}
        finally:
            server.terminate()


def test_a_student_starts_from_the_course_server_and_submits_from_gitlab(cli, course, tmp_path):
    assert cli("start", "my example", env=course).returncode == 0
    assert cli("start", "alert-report", env=course).returncode == 0
    work = tmp_path / "my example"
    (work / "solution.py").write_text("def double(x):\n    return x + x\n")
    assert "1 of 1 point on the public tests" in run_job("student.yml", "check", work)
    assert "2 of 2 points" in run_job("student.yml", "submit", work, **course)


def test_the_action(source, repository, course, disputable, solution, tmp_path):
    outputs, summary = tmp_path / "outputs", tmp_path / "summary"

    def step(step, **inputs):
        given = {name: each["default"] for name, each in ACTION["inputs"].items()} | {"sandbox": "native"}
        values = {f"inputs.{name.replace('_', '-')}": value for name, value in (given | inputs).items()}
        values["steps.python.outputs.python-path"] = sys.executable
        env = {name: values[re.fullmatch(r"\$\{\{ (.*) }}", text)[1]] for name, text in step["env"].items()}
        env |= {
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION_PATH": str(source),
            "GITHUB_WORKSPACE": str(repository),
            "GITHUB_OUTPUT": str(outputs),
            "GITHUB_STEP_SUMMARY": str(summary),
            "RUNNER_TEMP": str(tmp_path),
        }
        outputs.write_text("")
        return subprocess.run(
            [*BASH, step["run"]], cwd=repository, env=os.environ | env, capture_output=True, text=True
        )

    installed = step(INSTALL)
    assert installed.returncode == 0, installed.stderr

    odd_name = "-a $(touch ran) b.py"
    (repository / odd_name).write_text("def double(x):\n    return 6 // (4 - x)\n")
    graded = step(RUN, challenge="my example", submission=odd_name, reports="junit=a.xml\nhtml=b c.html\n")
    assert graded.returncode == 1, graded.stderr
    assert outputs.read_text() == "status=graded\nscore=1.0\nmax-score=2.0\n"
    assert "1 of 2 points" in summary.read_text()
    assert "::error " in graded.stderr
    assert {"a.xml", "b c.html"} <= {path.name for path in repository.iterdir()}
    assert not (repository / "ran").exists()
    assert step(RUN, challenge="my example", submission=odd_name, min_percent="50").returncode == 0

    waiting = step(RUN, challenge=str(disputable), submission=str(solution(ALWAYS_EQUAL)))
    assert waiting.returncode == 4, waiting.stderr
    assert outputs.read_text() == "status=under_review\nscore=\nmax-score=2.0\nscore-so-far=0.0\n"

    verified = step(RUN, command="verify")
    assert verified.returncode == 0, verified.stdout + verified.stderr
    assert "my example" in verified.stdout

    succeed(tmp_path / "challenge-grader/bin/grader", "start", "my example", "work", cwd=repository)
    shutil.copy(repository / odd_name, repository / "work/solution.py")
    assert step(RUN, command="check", submission="work").returncode == 0

    sent = step(
        RUN, command="submit", submission="work", url=course["GRADER_URL"], token=course["GRADER_TOKEN"]
    )
    assert sent.returncode == 1, sent.stderr
    assert "1 of 2 points" in sent.stdout

    for wrong in ({"command": "garde"}, {"command": "grade"}):
        refused = step(RUN, **wrong)
        assert (refused.returncode, refused.stdout[:9]) == (2, "::error::")


def run_job(recipe, job, cwd, **variables):
    """Its `before_script` changes the machine, and is for a container."""
    pipeline = yaml.safe_load((ROOT / "examples/ci/gitlab" / recipe).read_text())
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    env = os.environ | path | pipeline.get("variables", {}) | variables
    return succeed(*BASH, "\n".join(pipeline[job]["script"]), cwd=cwd, env=env)


def test_the_instructors_gitlab_recipe(cli, repository, tmp_path):
    assert "my example" in run_job("instructor.yml", "verify", repository)

    cli("start", "alert-report", "work")
    shutil.copy(WRONG, tmp_path / "work/solution.py")
    commit_all(tmp_path / "work")
    shutil.copytree(ROOT / "challenges/alert-report", repository / "challenges/alerts")
    student = (tmp_path / "work").as_uri()
    run_job("instructor.yml", "grade", repository, STUDENT_REPOSITORY=student, CHALLENGE="alerts")
    assert ElementTree.parse(repository / "report.xml").find(".//failure") is not None
    assert (repository / "feedback.html").exists()
