"""Each flaw that a challenge can have is found, and is the only thing found."""

from contextlib import closing
from textwrap import dedent

import pytest

from grader.authoring.mistakes import slowest_first
from grader.authoring.text import render
from grader.authoring.verify import verify
from grader.challenge.model import load_challenge
from sandbox.host.pool import Pool

DOUBLE = "def double(x):\n    return 2 * x\n"
TESTS = """\
import pytest
from solution import double

def test_three():
    assert double(3) == 6
"""
INPUTS = "from hypothesis import strategies as st\nCALLS = {'double': st.tuples(st.integers(0, 9))}\n"
LARGE = """
def test_large():
    import numpy as np
    assert double(np.ones(50_000)).sum() == 100_000
"""


def wrong(expression, explanation="Explained."):
    return f'"""{explanation}"""\ndef double(x):\n    return {expression}\n'


@pytest.fixture
def examine(native_grader, make_challenge):
    def examine(more="", reference=DOUBLE, tests=TESTS, with_mutants=False, **parts):
        folder = make_challenge(reference, tests + dedent(more), **parts)
        return verify(native_grader.pool, load_challenge(folder), with_mutants=with_mutants)

    return examine


def found(result):
    return [(finding.severity, finding.check) for finding in result.findings]


ERRORS = {
    "no cases": ("no_cases", "no cases", {"tests": "import solution\n"}),
    "no points": ("no_points", "points", {"more": "pytestmark = pytest.mark.points(0)"}),
    "skip": ("skipped", "test_later", {"more": "@pytest.mark.skip\ndef test_later(): pass"}),
    "xfail": ("skipped", "test_later", {"more": "@pytest.mark.xfail\ndef test_later(): assert 0"}),
    "wrong reference": ("reference", "actual: 8", {"more": "def test_four(): assert double(4) == 9"}),
    "reference does not import": ("reference", "line 1", {"reference": "import no_such_library\n" + DOUBLE}),
    "reference breaks a rule": (
        "reference",
        "line 1: This challenge does not allow `math`",
        {"reference": "import math\n" + DOUBLE, "toml": 'forbid = ["math"]'},
    ),
    "accepted is wrong": ("accepted", "loses 1 point", {"files": {"accepted/odd.py": wrong("x")}}),
    "memory": (
        "headroom",
        "raise memory_mb",
        {"reference": wrong("len(b'x' * 40_000_000) and 2 * x"), "toml": "[limits]\nmemory_mb = 100"},
    ),
    "processor": (
        "headroom",
        "accepted/slow uses",
        {
            "toml": "[limits]\ntest_cpu_seconds = 0.4",
            "files": {
                "accepted/slow.py": """
                    from time import process_time
                    def double(x):
                        end = process_time() + 0.1
                        while process_time() < end: pass
                        return 2 * x"""
            },
        },
    ),
    "starter is solved": ("starter", "full marks", {"files": {"starter.py": DOUBLE}}),
    "starter breaks a rule": (
        "starter",
        "course rule",
        {"files": {"starter.py": "import math\n"}, "toml": 'forbid = ["math"]'},
    ),
    "mistake passes": ("mistake", "mistakes/adds gets full", {"files": {"mistakes/adds.py": wrong("x + 3")}}),
    "mistake fails only what is free": (
        "mistake",
        "full marks",
        {
            "more": "@pytest.mark.points(0)\ndef test_one(): assert double(1) == 2",
            "files": {"mistakes/adds.py": wrong("x + 3")},
        },
    ),
    "order": (
        "order",
        "test_second: first passed, then failed",
        {
            "more": "seen = []\ndef test_first(): assert double(1) == 2 and not seen.append(1)\ndef test_second(): assert seen and double(1) == 2"
        },
    ),
    "seed": (
        "seed",
        "--seed 1",
        {
            "more": """
                def test_lucky(request, rng):
                    import hashlib
                    at_zero = hashlib.sha256(f"0 {request.node.nodeid} rng".encode()).digest()[:8]
                    assert double(rng.bit_generator.seed_seq.entropy) == 2 * int.from_bytes(at_zero)"""
        },
    ),
    "cannot cross": (
        "cannot_cross",
        "test_rows: The submission cannot use __rmul__ of a test's Axis",
        {
            "more": """
                Axis = type("Axis", (), {"__rmul__": lambda self, n: 7, "__module__": "os"})
                def test_rows(): assert double(Axis()) == 7"""
        },
    ),
    "passes only in isolation": (
        "plain",
        "test_view",
        {
            "reference": "def double(x): return x[:] if hasattr(x, 'shape') else 2 * x",
            "more": """
                def test_view():
                    import numpy as np
                    a = np.ones(2)
                    assert double(a).shape == (2,) and not np.shares_memory(a, double(a))""",
        },
    ),
    "a right solution is disputed": (
        "disputed",
        "accepted/argv passes 1 case under plain pytest",
        {
            "more": "def test_argv():\n    import sys\n    sys.argv = ['4']\n    assert double(4) == 8",
            "files": {"accepted/argv.py": "import sys\n" + wrong("2 * (int(sys.argv[0]) if x == 4 else x)")},
        },
    ),
    "never touches the submission": (
        "untouched",
        "test_own",
        {"more": "import reference\ndef test_own(): assert reference.double(1) == 2"},
    ),
    "never touches it, in process": (
        "untouched",
        "test_own",
        {"more": "@pytest.mark.in_process\ndef test_own(): assert 1 + 1 == 2"},
    ),
    "public test imports the reference": (
        "student_folder",
        "reference",
        {"public": "import reference\n" + TESTS},
    ),
    "public test reads a hidden file": (
        "student_folder",
        "key.txt",
        {"public": TESTS + "    open('key.txt').close()\n", "files": {"key.txt": "6"}},
    ),
    "broken inputs": ("inputs", "CALLS", {"files": {"inputs.py": "STRATEGY = None\n"}}),
    "misspelt inputs": ("inputs", "dubble", {"files": {"inputs.py": INPUTS.replace("double", "dubble")}}),
}
WARNINGS = {
    "None passes": ("constant", "test_lax: None", {"more": "def test_lax(): assert not double(0)"}),
    "an empty array passes": (
        "constant",
        "an empty array",
        {"more": "import numpy\ndef test_lax(): assert numpy.all(double(numpy.ones(2)) == 2)"},
    ),
    "NaN passes": ("constant", "NaN", {"more": "def test_lax(): assert not abs(double(2) - 4) > 1e-9"}),
    "a test starts a process": (
        "unchecked",
        "test_tool",
        {
            "more": """
                def test_tool():
                    import subprocess, sys
                    assert double(subprocess.call([sys.executable, "-c", "exit(4)"])) == 8"""
        },
    ),
    "twins": (
        "diagnosis",
        "mistakes/power and mistakes/triple cannot be told apart",
        {"files": {"mistakes/power.py": wrong("x * x"), "mistakes/triple.py": wrong("3 * x")}},
    ),
    "no explanation": ("mistake", "no explanation", {"files": {"mistakes/same.py": wrong("x", "")}}),
    "mistake does not import": ("mistake", "SyntaxError", {"files": {"mistakes/typo.py": "def double(:\n"}}),
    "starter does not import": ("starter", "SyntaxError", {"files": {"starter.py": "def double(:\n"}}),
    "unseeded data": (
        "repeat",
        "test_any",
        {
            "more": "def test_any():\n    import secrets\n    n = secrets.randbits(30)\n    assert double(n) == 2 * n"
        },
    ),
    "unseeded data drawn on import": (
        "repeat",
        "test_any",
        {"more": "import secrets\nN = secrets.randbits(30)\ndef test_any(): assert double(N) == 2 * N"},
    ),
    "false counterexample": (
        "inputs",
        "double(0)",
        {"files": {"inputs.py": INPUTS, "accepted/loose.py": wrong("2 * x or None")}},
    ),
}


@pytest.mark.parametrize(
    ("severity", "check", "words", "flaw"),
    [pytest.param("error", *row, id=name) for name, row in ERRORS.items()]
    + [pytest.param("warning", *row, id=name) for name, row in WARNINGS.items()],
)
def test_flaw_is_found(examine, severity, check, words, flaw):
    result = examine(**flaw)
    assert found(result) == [(severity, check)]
    assert result.status == ("unsound" if severity == "error" else "sound")
    assert words in render(result)


def test_runs_that_disagree_are_unsound(examine):
    # With this many tosses, two runs agree once in a million million times.
    result = examine("""
        @pytest.mark.parametrize("toss", range(40))
        def test_coin(toss):
            import secrets
            assert double(secrets.randbits(1)) == 2""")
    assert ("error", "repeat") in found(result)
    assert {finding.check for finding in result.findings} <= {"reference", "repeat", "constant"}


def test_the_global_generators_are_seeded_before_the_tests_are_imported(examine):
    more = """
        import random, numpy
        @pytest.mark.parametrize("n", [random.random(), numpy.random.random()])
        def test_drawn(n): assert double(n) == 2 * n"""
    assert examine(more).findings == []


def test_any_changed_module_of_a_mistake_may_explain_it(make_challenge):
    files = {"mistakes/both/solution.py": wrong("3 * x", ""), "mistakes/both/helper.py": wrong("x")}
    assert load_challenge(make_challenge(DOUBLE, TESTS, files=files)).explanation("both") == "Explained."


@pytest.mark.parametrize("sandboxes", [1, 2])
def test_cases_that_change_with_each_collection_are_the_only_finding(make_challenge, sandboxes):
    drawn = """
import secrets
@pytest.mark.parametrize("n", [secrets.randbits(60) for _ in range(1 + secrets.randbelow(40))])
def test_drawn(n): assert double(n) == 2 * n
"""
    challenge = load_challenge(make_challenge(DOUBLE, TESTS + drawn))
    with closing(Pool("native", sandboxes, print)) as pool:
        result = verify(pool, challenge)
    assert found(result) == [("error", "repeat")]
    assert "each time that they are collected" in render(result)


def test_answers_may_follow_the_order_if_the_verdicts_do_not(examine):
    more = """
        calls = []
        @pytest.mark.parametrize("turn", range(2))
        def test_counting(turn):
            calls.append(turn)
            assert double(len(calls)) == 2 * len(calls)"""
    assert examine(more).findings == []


def test_a_mistake_that_is_only_slow_starts_first_and_keeps_its_row(examine, make_challenge):
    slow = '"""Explained."""\ndef double(x):\n    while hasattr(x, "shape"): pass\n    return 2 * x\n'
    files = {"mistakes/adds.py": wrong("x + 1"), "mistakes/waits.py": slow}
    mistakes = load_challenge(make_challenge(DOUBLE, TESTS, files=files, name="order")).mistakes
    assert slowest_first(mistakes) == ["waits", "adds"]
    result = examine(LARGE, files=files, toml="[limits]\ntest_cpu_seconds = 0.3")
    assert result.findings == []
    assert [(row.name, row.caught_by) for row in result.mistakes] == [("adds", [0]), ("waits", [1])]


def test_a_constant_may_pass_where_it_is_the_right_answer(examine):
    more = "def test_zero(): assert double(0) == 0\ndef test_none(): assert double(None) is None"
    assert examine(more, reference=wrong("None if x is None else 2 * x")).findings == []


def test_tables_show_the_points_and_what_catches_each_mistake(examine):
    result = examine(
        '@pytest.mark.question("q")\ndef test_one(): assert double(1) == 2\n' + LARGE,
        toml='forbid = ["operator"]\n[questions.q]\npoints = 4\n[questions.essay]\npoints = 2\nmanual = true',
        files={
            "mistakes/adds.py": wrong("x + 3"),
            "mistakes/scalars_only.py": wrong("2 * int(x)"),
            "mistakes/library.py": wrong("x + x") + "import operator\n",
        },
    )
    assert result.findings == []
    assert ([case.points for case in result.cases], result.max_score) == ([1, 4, 1], 8)
    rows = {row.name: (row.caught_by, row.not_tried, row.forbidden) for row in result.mistakes}
    assert rows == {"adds": ([1], [2], False), "library": ([], [], True), "scalars_only": ([2], [], False)}
    assert "adds          2\nlibrary       `forbid`\nscalars_only  3\n" in render(result)


def test_a_challenge_may_be_marked_wholly_by_a_person(examine):
    result = examine(tests="", toml="[questions.essay]\npoints = 2\nmanual = true")
    assert (result.status, result.findings, result.max_score) == ("sound", [], 2)


def test_tests_that_cannot_be_collected_name_the_line(examine):
    result = examine("SIX = dubble(3)")
    assert result.status == "not_loaded"
    assert "test_hidden.py, line 6" in result.message


def test_a_survivor_comes_with_a_diff_and_an_input(examine):
    reference = "def double(x):\n    if x > 5:\n        return x + x\n    return 2 * x\n"
    result = examine(reference=reference, files={"inputs.py": INPUTS}, with_mutants=True)
    survivors = {
        s.diff.split("\n+ ")[1].split("\n")[0].strip(): s.difference for s in result.mutation.survivors
    }
    assert survivors["if x >= 5:"] is None
    difference = survivors["return x - x"]
    assert (difference.call, difference.expected, difference.actual) == ("double(6)", "12", "0")
    assert "return 2 + x" not in survivors
    assert found(result) == [("warning", "mutation")]


def test_mutants_that_loop_or_fail_only_a_large_case_are_caught(examine):
    reference = """
        def double(x):
            while not True:
                pass
            return x + x if hasattr(x, "shape") else 2 * x"""
    result = examine(LARGE, reference=reference, with_mutants=True)
    diffs = "".join(survivor.diff for survivor in result.mutation.survivors)
    assert "x + x if True" in diffs
    assert "while True" not in diffs
    assert "x - x" not in diffs
