"""Code written for one Python and run on another. `.ci/versions` runs this on the oldest and the newest."""

import json

import pytest

from grader.challenge.model import load_challenge
from grader.student.handout import handout_files
from grader.submission.model import Submission
from grader.submission.newer_syntax import find_newer_syntax
from grader.submission.syntax import parse
from sandbox.host.pythons import DEFAULT_PYTHON, OWN_PYTHON, PYTHONS, minor_version

DOUBLE = "def double(x):\n    return 2 * x\n"
TEST = "from solution import double\ndef test_two():\n    assert double(2) == 4\n"
NEEDS_3_12 = 'def double(x):\n    row = {"a": 2 * x}; return int(f"{row["a"]}")\n'
OLDEST = PYTHONS[0]
on_a_newer_python = pytest.mark.skipif(OWN_PYTHON == OLDEST, reason=f"needs a Python newer than {OLDEST}")


@pytest.mark.parametrize(
    ("source", "since"),
    [
        ('f"{d["a"]}"', "3.12"),
        ('f"{f\'{d["a"]}\'}"', "3.12"),
        ("f\"{'\\n'.join(x)}\"", "3.12"),
        ('f"""{x  # why\n}"""', "3.12"),
        ('f"{x +\n1}"', "3.12"),
        ("type Pair = tuple[int, int]", "3.12"),
        ("def first[T](x: list[T]): ...", "3.12"),
        ("class Box[T = int]: ...", "3.13"),
        ('t"{x}"', "3.14"),
        ("try: pass\nexcept KeyError, IndexError: pass", "3.14"),
        ("f\"{d['a']}\\n \\\" {x!r:>{width}} {'#'} {x:#x} {x:\\t>4}\"", "3.11"),
        ('f"""{d["a"]} {x +\n1} {f"{y}"}"""', "3.11"),
        ('print(f"{x}",  # why\n      "a\\n", rf"\\d{x}")', "3.11"),
        ("try: pass\nexcept* KeyError: pass", "3.11"),
    ],
)
def test_newer_syntax_is_found_for_each_python_that_lacks_it(source, since):
    readable = minor_version(since) <= minor_version(OWN_PYTHON)
    assert bool(parse(source)) == readable
    work = Submission(
        {"solution.py": source.encode(), "scratch.py": b"type A = int"}, unused=frozenset({"scratch.py"})
    )
    lacking = [python for python in PYTHONS if find_newer_syntax(work, python)]
    assert lacking == (list(PYTHONS[: PYTHONS.index(since)]) if readable else [])


@pytest.fixture
def check(cli, make_challenge, tmp_path):
    def check(code, toml=""):
        assert cli("start", make_challenge(DOUBLE, public=TEST, toml=toml), "work").returncode == 0
        (tmp_path / "work/solution.py").write_text(code)
        done = cli("check", "work", "--format", "json")
        return done.returncode, json.loads(done.stdout)

    return check


@on_a_newer_python
def test_check_fails_syntax_that_grading_cannot_read(check):
    code, report = check(NEEDS_3_12, f'python = "{OLDEST}"')
    (problem,) = report["problems"]
    assert (code, report["score"], problem["traceback"][0]["line"]) == (1, 0, 2)
    assert f"Your Python, {OWN_PYTHON}, reads this, but grading uses {OLDEST}" in problem["message"]


@on_a_newer_python
def test_check_on_a_newer_python_names_both(check):
    code, report = check(DOUBLE, f'python = "{OLDEST}"')
    assert code == 0
    assert f"ran on Python {OWN_PYTHON}, and grading uses {OLDEST}." in report["notes"][0]


def test_check_by_default_reads_what_its_python_reads(check):
    code, report = check(NEEDS_3_12)
    if OWN_PYTHON == OLDEST:
        assert code == 1
        assert f"ran on Python {OLDEST}, and grading uses {DEFAULT_PYTHON} by default" in report["notes"][0]
    else:
        assert code == 0


def test_a_course_tells_check_which_python_it_grades_on(grader, make_challenge):
    challenge = load_challenge(make_challenge(DOUBLE, TEST))
    told = json.loads(handout_files(challenge, grader)["handout.json"])["python"]
    assert grader.grade(challenge, challenge.reference).provenance.versions["python"].startswith(f"{told}.")


def test_newer_syntax_passes_or_the_versions_are_named(grader, make_challenge, solution):
    report = grader.grade(make_challenge(DOUBLE, TEST), solution(NEEDS_3_12)).for_student()
    if report.score:
        assert (report.percent, report.notes) == (100, [])
    else:
        (note,) = report.notes
        assert note.startswith(f"Grading uses Python {OLDEST}")
        assert (DEFAULT_PYTHON if OWN_PYTHON == OLDEST else f"Python {OWN_PYTHON} can.") in note


def test_the_unsafe_sandbox_says_when_it_has_another_python(cli, make_challenge):
    other = next(version for version in PYTHONS if version != OWN_PYTHON)
    challenge = make_challenge(DOUBLE, TEST, toml=f'python = "{other}"')
    done = cli("grade", challenge, challenge / "reference.py", "--sandbox", "unsafe")
    assert f"This ran on Python {OWN_PYTHON}, and the challenge asks for {other}." in done.stdout


def test_a_submission_awaits_the_tests_coroutine_from_within_a_task(cli, make_challenge):
    challenge = make_challenge(
        "async def relay(ask):\n    return await ask()\n",
        "import asyncio\nfrom solution import relay\n"
        "async def ask():\n    return 7\n"
        "async def main():\n    return await relay(ask)\n"
        "def test_relay():\n    assert asyncio.run(main()) == 7\n",
    )
    done = cli("grade", challenge, challenge / "reference.py", "--sandbox", "native", timeout=120)
    assert done.returncode == 0, done.stdout
