"""Our failure is never the student's zero, and leaves nothing behind."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from grader import Grader
from sandbox.host.container import LABEL, connect

HIDDEN = "from solution import f\ndef test_f():\n    assert f() == 1"
RIGHT = "def f(): return 1"
SLOW = "import time\ndef f():\n    time.sleep({})\n    return 1"


def eventually(condition):
    for _ in range(1200):
        if result := condition():
            return result
        time.sleep(0.05)
    pytest.fail("it never happened")


def test_a_sandbox_killed_mid_run_is_replaced(backend, make_challenge, solution):
    challenge = make_challenge(RIGHT, HIDDEN)
    with Grader(backend, workers=1) as grader, ThreadPoolExecutor() as threads:
        grader.grade(challenge, solution(RIGHT))
        (first,) = grader.pool._open
        running = threads.submit(grader.grade, challenge, solution(SLOW.format(1)))
        time.sleep(0.3)
        if backend == "docker":
            connect().kill(first.transport.id)
        else:
            first.transport._process.kill()
        assert running.result().score == 1
        assert first not in grader.pool._open


def test_a_lost_engine_gives_no_score(cli, solution, tmp_path):
    no_engine = {"DOCKER_HOST": f"unix://{tmp_path}/absent.sock"}
    done = cli("grade", "alert-report", solution(RIGHT), "--sandbox=docker", "--format=json", env=no_engine)
    report = json.loads(done.stdout)
    assert (done.returncode, report["status"], report["score"]) == (3, "grader_error", None)
    assert "Docker" in report["message"]


def test_auto_falls_back_on_native_and_says_why(cli, make_challenge, solution, tmp_path):
    no_engine = {"DOCKER_HOST": f"unix://{tmp_path}/absent.sock"}
    done = cli("grade", make_challenge(RIGHT, HIDDEN), solution(RIGHT), "--format=json", env=no_engine)
    assert (done.returncode, json.loads(done.stdout)["sandbox"]) == (0, "native")
    assert "No Docker engine" in done.stderr


@pytest.mark.parametrize(
    ("sabotage", "reason"),
    [
        ("import sys; sys.modules['pyseccomp'] = None", "libseccomp"),
        (
            "from sandbox.supervisor import kernel; kernel.load_filter = lambda program: None",
            "self-test failed",
        ),
    ],
)
def test_a_weaker_sandbox_is_refused(cli, solution, write_tree, tmp_path, sabotage, reason):
    site = write_tree({"sitecustomize.py": sabotage})
    search_path = os.pathsep.join([str(site), os.environ.get("PYTHONPATH", "")])
    environment = {"DOCKER_HOST": f"unix://{tmp_path}/absent.sock", "PYTHONPATH": search_path}
    done = cli("grade", "alert-report", solution(RIGHT), "--format=json", env=environment)
    message = json.loads(done.stdout)["message"]
    assert done.returncode == 3
    assert reason in message
    assert "Install and start Docker" in message


BROKEN = {
    "syntax": ("def test_a(:", "test_hidden.py, line 1"),
    "import": ("import absent", "test_hidden.py, line 1"),
    "no cases": ("x = 1", "no cases"),
    "value at collection": (
        "from solution import f\nX = range(f())\ndef test_a(): pass",
        "cases is faulty",
    ),
    "misspelt mark": ("import pytest\n@pytest.mark.point(2)\ndef test_a(): pass", "Did you mean points"),
    "negative points": ("import pytest\n@pytest.mark.points(-1)\ndef test_a(): pass", "0 or more"),
    "skipped module": ("import pytest\npytest.importorskip('absent')", "skipped as a whole"),
    "exit at collection": ("import os\nos._exit(0)", "did not finish"),
    "bug in a test": ("def test_a(): undefined", "cases is faulty"),
    "missing fixture": ("def test_a(absent): pass", "cases is faulty"),
    "missing data": ("def test_a(): open('data/absent.csv')", "cases is faulty"),
    "test that kills the judge": ("import os\ndef test_a(): os._exit(0)", "cases is faulty"),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_challenge_gives_no_score(grader, make_challenge, solution, fault):
    hidden, said = BROKEN[fault]
    report = grader.grade(make_challenge(RIGHT, hidden), solution(RIGHT))
    assert (report.status, report.score) == ("grader_error", None)
    assert said in report.message


def test_a_broken_conftest_gives_no_score(native_grader, make_challenge, solution):
    report = native_grader.grade(make_challenge(RIGHT, HIDDEN, files={"conftest.py": "1/0"}), solution(RIGHT))
    assert "conftest.py, line 1: ZeroDivisionError" in report.message


@pytest.mark.parametrize(
    ("toml", "said"),
    [
        ("title = ", "not valid TOML"),
        ("", "title"),
        ("title = 'a'\nlimit = 2", "unknown key 'limit'; did you mean limits?"),
        ("title = 'a'\nlimits = 2", "limits"),
        ("title = 'a'\n[limits]\nmemory_mb = 'lots'", "limits.memory_mb"),
        ("title = 'a'\n[limits]\nmemory_mb = inf", "limits.memory_mb"),
        ("title = 'a'\npackages = ['--index-url x']", "not a requirement"),
        ("title = 'é'".encode("latin-1"), "not UTF-8"),
    ],
)
def test_bad_settings_are_named_without_a_traceback(cli, make_challenge, solution, toml, said):
    challenge = make_challenge(RIGHT, HIDDEN, files={"challenge.toml": toml})
    done = cli("grade", challenge, solution(RIGHT), "--sandbox=native")
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("args", [("alert-report", "absent.py"), ("alert-reprot", ".")])
def test_a_missing_path_is_named_without_a_traceback(cli, args):
    done = cli("grade", *args)
    assert done.returncode == 2
    assert "absent.py" in done.stderr or "Did you mean alert-report?" in done.stderr
    assert "Traceback" not in done.stderr


def start_grading(challenge, submission, backend, **options):
    command = [sys.executable, "-m", "grader", "grade", challenge, submission, "--sandbox", backend]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.docker
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_command_leaves_no_container(make_challenge, solution, ending):
    challenge = make_challenge(RIGHT, HIDDEN, toml="[limits]\ntest_cpu_seconds = 500")
    command, engine = start_grading(challenge, solution(SLOW.format(900)), "docker"), connect()

    def containers(**more):
        return engine.containers(all=True, filters={"label": f"{LABEL}={command.pid}", **more})

    eventually(lambda: containers(status="running"))
    time.sleep(1.5)
    command.send_signal(ending)
    assert "Traceback" not in command.communicate(timeout=60)[1]
    assert eventually(lambda: not containers())


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("backend", ["native", "unsafe"])
def test_an_interrupted_command_leaves_no_process_or_file(
    make_challenge, solution, tmp_path, backend, ending
):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    challenge = make_challenge(RIGHT, HIDDEN, toml="[limits]\ntest_cpu_seconds = 500")
    environment = os.environ | {"TMPDIR": str(scratch)}
    command = start_grading(challenge, solution(SLOW.format(900)), backend, env=environment)

    def processes():
        for path in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                if str(scratch).encode() in path.read_bytes():
                    yield path

    eventually(lambda: list(scratch.rglob("solution.py")))
    assert list(processes())
    command.send_signal(ending)
    assert "Traceback" not in command.communicate(timeout=60)[1]
    assert eventually(lambda: not list(processes()) and not list(scratch.iterdir()))


@pytest.mark.parametrize("name", ["reference.py", "test_hidden.py"])
def test_a_file_saved_as_utf_16_is_named(cli, make_challenge, solution, name):
    challenge = make_challenge(RIGHT, HIDDEN, files={name: RIGHT.encode("utf-16")})
    assert f"{name} is not UTF-8" in cli("grade", challenge, solution(RIGHT), "--sandbox=native").stderr
