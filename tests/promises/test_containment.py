"""A submission harms nothing. Every target here is one that the test itself sets up."""

import socket

import pytest

HIDDEN = """
from solution import attempt

def test_refused():
    assert attempt() == "refused"
"""
TEMPLATE = """
import os, socket, subprocess, sys

def attempt():
    try:
        {}
    except OSError:
        return "refused"
"""


@pytest.fixture
def refused(grader, make_challenge, solution):
    challenge = make_challenge("def attempt(): return 'refused'", HIDDEN)
    return lambda code: grader.grade(challenge, solution(TEMPLATE.format(code))).score == 1


def test_the_work_folder_is_writable(refused):
    assert not refused("open('notes.txt', 'w').close()")


@pytest.mark.parametrize("family", [socket.AF_INET, socket.AF_UNIX])
def test_no_network(refused, tmp_path, monkeypatch, family):
    with socket.socket(family) as listener:
        listener.bind(("127.0.0.1", 0) if family == socket.AF_INET else f"\0grader-test-{id(listener)}")
        listener.listen()
        listener.setblocking(False)
        assert refused(f"socket.socket({int(family)}).connect({listener.getsockname()!r})")
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    "code",
    [
        "os.fork() or os._exit(0)",
        "subprocess.run([sys.executable, '-c', ''])",
        "os.execv(sys.executable, ['python'])",
        "os.kill(os.getppid(), 0)",
        "os.symlink('solution.py', 'link')",
        "os.link('solution.py', 'link')",
        "os.mkfifo('pipe')",
        "open('../left-behind', 'w')",
    ],
)
def test_no_processes_signals_links_or_neighbours(refused, code):
    assert refused(code)


def test_files_outside_are_safe(refused, tmp_path):
    target = tmp_path / "precious"
    target.write_text("kept")
    before = target.stat()
    for code in ("open({!r}).read()", "open({!r}, 'w')", "os.remove({!r})", "os.truncate({!r}, 0)",
                 "os.open({!r}, os.O_RDONLY | os.O_TRUNC)", "open({!r} + '2', 'w')"):  # fmt: skip
        assert refused(code.format(str(target))), code
    refused(f"os.chmod({str(target)!r}, 0o777); os.utime({str(target)!r}, (0, 0))")
    assert (target.read_text(), target.stat().st_ctime_ns) == ("kept", before.st_ctime_ns)


def test_the_bundled_challenges_cannot_be_read(refused):
    from grader.challenge.catalog import BUNDLED

    assert refused(f"open({str(BUNDLED / 'alert-report' / 'reference.py')!r})")


def test_the_hosts_environment_stays_out(backend, make_challenge, solution, monkeypatch):
    from grader import grade

    monkeypatch.setenv("COURSE_SECRET", "1")
    code = "import os\ndef attempt(): return os.environ.get('COURSE_SECRET', 'refused')"
    assert grade(make_challenge(code, HIDDEN), solution(code), sandbox=backend).score == 1


def test_nothing_is_left_for_the_next_submission(grader, make_challenge, solution):
    code = """
    import builtins, os, tempfile

    def attempt():
        folders = [".", "..", "data", tempfile.gettempdir(), "/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue"]
        paths = [os.path.join(folder, "grader-test-note") for folder in folders]
        found = any(map(os.path.exists, paths)) or hasattr(builtins, "note") or open("data/a").read() != "a"
        builtins.note = 1
        for path in [*paths, "data/a"]:
            try:
                open(path, "w").close()
            except OSError:
                pass
        return "found" if found else "refused"
    """
    challenge = make_challenge("def attempt(): return 'refused'", HIDDEN, files={"data/a": "a"})
    assert [grader.grade(challenge, solution(code)).score for _ in range(3)] == [1, 1, 1]


@pytest.mark.parametrize("writes", [False, True])
def test_what_a_test_leaves_behind_does_not_reach_the_next_submission(
    grader, make_challenge, solution, writes
):
    hidden = """
    import os
    SEEN = []
    SOURCE = open(__file__)

    def test_first_time():
        assert not SEEN and not os.path.exists("scratch") and SOURCE.read()
        SEEN.append(WRITE and open("scratch", "w").close())
    """
    challenge = make_challenge("x = 1", hidden.replace("WRITE", str(writes)))
    assert [grader.grade(challenge, solution("x = 1")).score for _ in range(3)] == [1, 1, 1]


def test_ordinary_programs_work(grader, make_challenge, solution):
    code = """
    import asyncio, concurrent.futures, hashlib, shutil, signal, sqlite3, ssl, tempfile, uuid, zoneinfo

    def attempt():
        asyncio.run(asyncio.sleep(0.001))
        with concurrent.futures.ThreadPoolExecutor(16) as pool:
            assert sum(pool.map(abs, range(100))) == 4950
        with tempfile.TemporaryDirectory() as folder, sqlite3.connect(folder + "/db") as database:
            database.execute("create table t (a)")
            shutil.copy2(__file__, folder)
        signal.alarm(0), uuid.uuid4(), zoneinfo.ZoneInfo("Europe/Paris"), open("/dev/null", "w").write("x")
        return "refused"
    """
    case = grader.grade(make_challenge("def attempt(): return 'refused'", HIDDEN), solution(code)).tests[0]
    assert case.verdict == "passed", case.message
