from grader.report import Case, Report
from grader.results.changes import compare, describe
from grader.results.points import is_lower


def report(*cases):
    """Each case is (parameter, passed)."""
    tests = [
        Case(
            id=f"test#{number}",
            node_id=f"test[{parameter}]",
            title=f"Case {parameter}",
            hidden=True,
            verdict="passed" if passed else "failed",
            score=passed,
            max_score=1,
        )
        for number, (parameter, passed) in enumerate(cases)
    ]
    score = sum(case.score for case in tests)
    return Report(challenge="c", title="C", status="graded", score=score, max_score=len(tests), tests=tests)


def test_a_new_parameter_does_not_blame_the_cases_after_it():
    change = compare("s", report(("a", 1), ("b", 0)), report(("new", 0), ("a", 1), ("b", 0)))
    assert (change.before, change.after, change.lower) == ("1/2", "1/3", True)
    assert change.causes == ("new, fails: Case new",)


def test_a_corrected_parameter_is_the_same_case():
    change = compare("s", report(("a", 1), ("typo", 0), ("c", 0)), report(("a", 1), ("fixed", 1)))
    assert change.causes == ("now passes: Case fixed", "removed: Case c")


def test_lower_means_a_smaller_share():
    assert not is_lower(report(("a", 1), ("b", 1)), report(("a", 1)))
    assert is_lower(report(("a", 1)), report(("a", 1), ("b", 0)))


def test_an_equal_score_is_no_change():
    assert compare("s", report(("a", 1), ("b", 0)), report(("a", 0), ("b", 1))) is None
    assert describe([]) == "No score moved."


def test_a_name_cannot_act_on_a_terminal_or_a_runner():
    text = describe([compare("::error::\x1b[2J\nx", report(("a", 0)), report(("a", 1)))])
    assert text.splitlines()[1] == r"  \::error::\x1b[2J x: 0/1 -> 1/1"
