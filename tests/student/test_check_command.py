import json
import signal
import subprocess
import sys

import pytest
from student_course import REFERENCE, WRONG

from grader import InputError, check

WITHOUT_LINUX = """
    import os, signal, socket, sys, time

    # These have their own way for each system, and take Linux's here, so they are loaded first.
    import pathlib, platformdirs, selectors, shutil, subprocess, sysconfig, tempfile, uuid
    sysconfig.get_config_vars()

    for name in "resource fcntl pwd grp termios tty pty pyseccomp docker".split():
        sys.modules[name] = None
    for module, names in {
        os: "fork forkpty sched_getaffinity pread killpg getuid geteuid O_PATH pidfd_open memfd_create",
        time: "clock_gettime clock_gettime_ns pthread_getcpuclockid",
        signal: "SIGALRM SIGXFSZ SIGXCPU alarm setitimer",
        socket: "AF_UNIX send_fds recv_fds",
    }.items():
        for name in names.split():
            if hasattr(module, name):
                delattr(module, name)

    with open({log!r}, "a") as log:
        print(*sys.orig_argv, file=log)
"""


@pytest.mark.parametrize("code", [REFERENCE, WRONG, "def double(:\n", "def duble(x): ...\n"])
def test_check_gives_public_cases_the_verdicts_and_points_that_grade_does(
    native_grader, challenge, work, code
):
    (work / "solution.py").write_text(code)
    checked = check(work)
    graded = native_grader.grade(challenge, work, diagnose=False).for_student()
    assert checked.tests == [case for case in graded.tests if not case.hidden]
    assert checked.problems == graded.problems
    assert checked.max_score + checked.hidden_points == pytest.approx(graded.max_score)


def test_the_command_reports_points_and_exits_by_them(cli, work):
    (work / "solution.py").write_text(WRONG)
    done = cli("check", "--format", "json", cwd=work / "data")
    report = json.loads(done.stdout)
    assert done.returncode == 1
    assert report["score"] == pytest.approx(10 / 6 + 0.1)
    assert report["hidden_points"] == pytest.approx(10 / 6 + 4 + 1 + 5)
    assert "strict is all or nothing" in report["notes"][0]
    lenient = cli("check", work / "solution.py", "--min-percent", 10)
    assert lenient.returncode == 0
    assert "Twice, not squared" in lenient.stdout
    assert "11.67 points" in lenient.stdout


@pytest.mark.parametrize("name", ["second_try.py", "old/solution.py"])
def test_another_version_is_checked_alone(work, name):
    (work / "old").mkdir()
    (work / name).write_text(WRONG)
    assert check(work / name).percent < 100
    assert check(work / "solution.py").percent == 100


def test_one_question(work):
    report = check(work, question="strict")
    assert [case.id for case in report.tests] == ["test_public.py::test_data", "test_public.py::test_random"]
    assert (report.score, report.max_score, report.hidden_points) == (4, 4, 4)
    with pytest.raises(InputError, match="Choose from: basics, strict, unseen, essay"):
        check(work, question="q9")
    with pytest.raises(InputError, match="no public cases"):
        check(work, question="unseen")


def test_a_forbidden_name_is_reported_with_its_line(work):
    (work / "solution.py").write_text("import numpy as np\ndouble = lambda x: np.multiply(x, 2)\n")
    report = check(work)
    assert (report.score, report.problems[0].kind, report.problems[0].traceback[0].line) == (
        0,
        "forbidden",
        2,
    )


def test_with_no_public_tests_it_still_tells_whether_the_code_loads(cli, start, make_challenge):
    work = start(make_challenge(REFERENCE, hidden="def test_it(): assert True"))
    assert cli("check", work).returncode == 0
    (work / "solution.py").write_text("def double(:\n")
    done = cli("check", work, "--format", "json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["hidden_points"], report["problems"][0]["kind"]) == (1, 1, "syntax")


def test_a_challenge_of_several_modules(start, write_tree):
    tree = {
        "challenge.toml": 'title = "Two"',
        "prompt.md": "",
        "test_public.py": "import a, b\ndef test_it(): assert a.one() + b.two() == 3",
    }
    for folder, one, two in (("reference", 1, 2), ("starter", 0, 2)):
        tree |= {f"{folder}/a.py": f"def one(): return {one}", f"{folder}/b.py": f"def two(): return {two}"}
    work = start(write_tree(tree))
    assert check(work).score == 0
    (work / "a.py").write_text("def one(): return 1")
    assert (check(work).score, check(work).hidden_points) == (1, 0)


def test_an_empty_folder_of_work_is_rejected(cli, work):
    (work / "solution.py").unlink()
    done = cli("check", work)
    assert done.returncode == 1
    assert "solution.py" in done.stdout


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("test_public.py", "", "test_public.py in .* has been changed"),
        ("data/numbers.txt", None, "data/numbers.txt is missing.*grader start example"),
        ("challenge.toml", "limits = 3\npackages = 4\n", "challenge.toml in .* has been changed"),
        ("challenge.toml", None, "challenge.toml is missing"),
        ("handout.json", None, "handout.json is missing"),
        ("handout.json", "[]", "handout.json is damaged"),
        ("handout.json", '{"version": 99}', "newer grader"),
    ],
)
def test_an_edited_or_missing_handout_file_is_named(work, name, content, message):
    (work / name).unlink()
    if content is not None:
        (work / name).write_text(content)
    with pytest.raises(InputError, match=message):
        check(work)


def test_line_ends_trailing_blanks_and_notes_in_the_prompt_are_not_edits(work):
    for name in ("test_public.py", "challenge.toml", "handout.json"):
        (work / name).write_bytes(b"\xef\xbb\xbf" + (work / name).read_bytes().replace(b"\n", b" \r\n"))
    (work / "prompt.md").write_text("My notes")
    assert check(work).percent == 100


def test_outside_a_work_folder(cli, work, challenge):
    above = cli("check", cwd=work.parent)
    assert above.returncode == 2
    assert "Try `grader check work`" in above.stderr
    assert "not a work folder" in cli("check", challenge).stderr


def test_nothing_needs_linux_and_an_endless_loop_still_times_out(cli, challenge, write_tree, tmp_path):
    log = tmp_path / "started.log"
    site = write_tree({"sitecustomize.py": WITHOUT_LINUX.replace("{log!r}", repr(str(log)))})
    env = {"PYTHONPATH": str(site)}
    assert cli("start", challenge, "work", env=env).returncode == 0
    (tmp_path / "work/solution.py").write_text(
        REFERENCE.replace("return 2", "while x == 3: pass\n    return 2")
    )
    done = cli("check", "work", "--question", "basics", "--format", "json", env=env)
    assert [case["verdict"] for case in json.loads(done.stdout)["tests"]] == ["passed", "time_limit"]
    (tmp_path / "work/solution.py").write_text(REFERENCE)
    assert cli("check", "work", env=env).returncode == 0
    assert all(f"-m {name}" in log.read_text() for name in ("grader", "sandbox.judge", "sandbox.student"))


def test_watch_checks_again_after_each_save(work):
    command = [sys.executable, "-m", "grader", "check", "--watch"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}

    def next_check():
        lines = []
        for line in watcher.stdout:
            lines.append(line)
            if "Waiting for you" in line:
                break
        return "".join(lines)

    # A shell gives its background jobs an ignored SIGINT, which the command would inherit.
    with subprocess.Popen(
        command, cwd=work, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **pipes
    ) as watcher:
        try:
            assert "5 of 5 cases passed" in next_check()
            (work / "solution.py").write_text(WRONG)
            assert "3 of 5 cases passed" in next_check()
            (work / "test_public.py").unlink()
            assert "test_public.py is missing" in next_check()
            watcher.send_signal(signal.SIGINT)
            assert watcher.wait(30) == 130
        finally:
            watcher.kill()


def test_a_package_is_offered_and_a_missing_one_is_named(cli, start, make_challenge):
    code = "import sortedcontainers\ndef least(xs): return sortedcontainers.SortedList(xs)[0]\n"
    public = "from solution import least\ndef test_it(): assert least([2, 1]) == 1"
    work = start(make_challenge(code, public=public, toml='packages = ["sortedcontainers"]'))
    (work / "solution.py").write_text(code)
    assert check(work).percent == 100
    done = cli("start", make_challenge(code, public=public, toml='packages = ["sortedcontainers<1"]'))
    assert done.returncode == 2
    assert "pip install 'sortedcontainers<1'" in done.stderr
