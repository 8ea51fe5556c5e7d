import signal
import subprocess
import sys
import time

import pytest
from batch_class import HIDDEN, NEGATED, RIGHT, SAME, WRONG_HIDDEN, Course, files_in


@pytest.fixture
def challenge(make_challenge):
    return make_challenge(RIGHT, HIDDEN)


def test_the_command_grades_a_class(cli, backend, challenge, write_tree, tmp_path):
    submissions = write_tree({"b.py": SAME, "a.py": RIGHT})
    done = cli("batch", challenge, submissions, "--out", "out", "--jobs", 1, "--sandbox", backend)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("Example: 2 students.")
    rows = (tmp_path / "out/grades.csv").read_text().splitlines()
    assert [row.split(",")[:4] for row in rows[1:]] == [["a", "graded", "4", "4"], ["b", "graded", "2", "4"]]


@pytest.mark.parametrize(
    ("hidden", "flags", "code", "message"),
    [
        (WRONG_HIDDEN, [], 3, "The grader failed"),
        ("def test_(:\n", [], 2, "cannot be loaded"),
        (HIDDEN, ["--missing", "zero"], 2, "need --gradebook"),
    ],
    ids=["grader error", "broken challenge", "usage"],
)
def test_exit_codes(cli, make_challenge, write_tree, hidden, flags, code, message):
    submissions = write_tree({"a.py": RIGHT})
    done = cli("batch", make_challenge(RIGHT, hidden), submissions, "--out=out", "--sandbox=native", *flags)
    assert done.returncode == code
    assert message in done.stdout + done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("how", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)], ids=["ctrl-c", "kill"]
)
def test_a_stopped_batch_resumes_to_the_same_outcome(
    native_grader, challenge, write_tree, tmp_path, how, code
):
    slowly = "import time\ntime.sleep(0.05)\n"
    submissions = write_tree({f"s{n:02}.py": slowly + (RIGHT, SAME, NEGATED)[n % 3] for n in range(24)})
    stopped, whole = (Course(native_grader, challenge, submissions, tmp_path / name) for name in "ab")
    command = [sys.executable, "-m", "grader", "batch", challenge, submissions, "--out", stopped.out]
    with subprocess.Popen([*command, "--sandbox=native", "--jobs=1"], stderr=subprocess.PIPE) as batch:
        while batch.poll() is None and len(list(stopped.out.glob("feedback/*"))) < 2:
            time.sleep(0.01)
        batch.send_signal(how)
        assert b"Traceback" not in batch.communicate()[1]
    assert batch.returncode == code
    assert stopped.run() == whole.run()
    assert "earlier" in stopped.said and " 0 graded now" not in stopped.said
    # The JSON reports hold timings.
    outcomes = [
        {name: None if name.endswith((".json", ".sqlite")) else data for name, data in files_in(out).items()}
        for out in (stopped.out, whole.out)
    ]
    assert outcomes[0] == outcomes[1]
