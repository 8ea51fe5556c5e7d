"""What a student is told about a public case, and about a file that does not import."""

import json

import pytest

from grader.formats import render


@pytest.fixture
def explained(native_grader, make_challenge, solution):
    def explain(check, right, wrong):
        public = f"import unittest, pytest, numpy as np\nfrom solution import f\ndef test_f():\n    {check}"
        challenge = make_challenge(f"import numpy as np\ndef f(*a, **k): {right}", public=public)
        report = native_grader.grade(challenge, solution(f"import numpy as np\ndef f(*a, **k): {wrong}"))
        return report.for_student().tests[0]

    return explain


@pytest.mark.parametrize("check", ["assert f([1], n=2) == [1, 5]", "assert [1, 5] == f([1], n=2)",
                                   "unittest.TestCase().assertEqual([1, 5], f([1], n=2))"])  # fmt: skip
def test_the_call_and_both_values(explained, check):
    evidence = explained(check, "return [1, 5]", "a[0].clear(); print('here'); return [1, 6]").evidence
    assert (evidence.call, evidence.expected, evidence.actual) == ("f([1], n=2)", "[1, 5]", "[1, 6]")
    assert (evidence.difference, evidence.output) == ("At [1]: Expected 5, but got 6.", "here\n")


@pytest.mark.parametrize(
    ("check", "right", "wrong", "difference"),
    [
        ("assert f() == 'a b'", "'a b'", "'a b '", "'a·b·'. Only the whitespace differs"),
        ("assert f() == {'a': 1}", "{'a': 1}", "{'A': 1}", "The key 'a' is missing"),
        ("assert f() == [1]", "[1]", "(1,)", "Expected a list, but got a tuple"),
        ("assert f() == 1", "1", "'1'", "Expected 1, but got a str, '1'"),
        ("assert f() == pytest.approx([1, 2])", "[1, 2]", "[1 + 1e-10, 3]", "At [1]"),
        (
            "np.testing.assert_allclose(f(), np.ones(2))",
            "np.ones(2)",
            "np.ones((3, 1))",
            "shape (2,), but got shape (3, 1)",
        ),
        ("assert f() < 3", "1", "4", "4 < 3"),
    ],
)
def test_the_first_difference(explained, check, right, wrong, difference):
    assert difference in explained(check, f"return {right}", f"return {wrong}").evidence.difference


def test_a_missing_return_and_a_missing_raise(explained):
    assert "`return` missing" in explained("assert f() == 1", "return 1", "1").message
    case = explained("with pytest.raises(ValueError): f()", "raise ValueError", "return 4")
    assert (case.message, case.evidence.actual) == (
        "Your code should raise ValueError here, but it did not.",
        "4",
    )


def test_a_traceback_holds_only_the_students_lines(explained):
    case = explained("f()", "pass", "return g()\ndef g():\n    return np.linalg.inv([[0]])")
    assert (case.verdict, case.message) == ("error", "Your code raised LinAlgError: Singular matrix")
    assert [(frame.file, frame.line, frame.function) for frame in case.evidence.traceback] == [
        ("solution.py", 2, "f"),
        ("solution.py", 4, "g"),
    ]


@pytest.mark.parametrize(
    ("code", "said", "line"),
    [
        ("x = 1\ndef alert_report(:\n", "SyntaxError", 2),
        ("x = 1\n\n1 / 0", "ZeroDivisionError", 3),
        ("import pandas", "offers the standard library and numpy", 1),
        ("import pytest", "offers the standard library and numpy", 1),
        ("name = input()", 'under `if __name__ == "__main__":`', 1),
        ("exit()", "exits while it is imported", 1),
    ],
)
def test_an_import_error_is_said_once_with_its_line(grader, solution, code, said, line):
    report = grader.grade("alert-report", solution(code))
    assert (report.status, report.score) == ("graded", 0)
    assert [problem.traceback[-1].line for problem in report.problems] == [line]
    assert render("json", report.for_student()).count(json.dumps(said)[1:-1]) == 1


def test_a_misspelt_function(native_grader, solution):
    report = native_grader.grade("alert-report", solution("def alert_reprot(s, l, t): pass"))
    assert report.score == 0
    assert "`alert_reprot`: did you mean `alert_report`?" in report.problems[0].message


def test_a_missing_name_fails_only_the_cases_that_use_it(native_grader, make_challenge, solution):
    hidden = "from solution import f, g\ndef test_f(): assert f()\ndef test_g(): assert g is not None"
    challenge = make_challenge("def f(): return 1\ndef g(): pass", hidden)
    assert [case.verdict for case in native_grader.grade(challenge, solution("def f(): return 1")).tests] == [
        "passed",
        "error",
    ]


def test_a_data_path_in_the_wrong_letter_case(native_grader, make_challenge, solution):
    code = "TEXT = open('data/Pumps.csv').read()"
    challenge = make_challenge(
        code, "from solution import TEXT\ndef test_a(): assert TEXT", files={"data/Pumps.csv": "a"}
    )
    report = native_grader.grade(challenge, solution(code.replace("data/P", "Data/p")))
    assert "The file is 'data/Pumps.csv'" in report.problems[0].message


def test_the_call_and_comparison_shown_are_those_that_failed(explained):
    evidence = explained(
        "a, b = f(5), f(0); assert b == 0 and a == 5", "return a[0]", "return 2 * a[0]"
    ).evidence
    assert (evidence.call, evidence.expected, evidence.actual) == ("f(5)", "5", "10")


def test_the_difference_respects_the_tests_tolerance(explained):
    case = explained("np.testing.assert_allclose(f(), [1, 2], atol=0.1)", "return [1, 2]", "return [1.01, 7]")
    assert case.evidence.difference.startswith("At [1]")
