"""The bundled challenges hold a solution to what their prompts say of numpy's number types."""

import pytest

from grader.challenge.model import load_challenge

NARROWED = """

def _narrow(value):
    import numpy
    if isinstance(value, dict):
        return {key: _narrow(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_narrow, value))
    return numpy.float32(value) if isinstance(value, float) else value

_right = NAME
NAME = lambda *arguments: _narrow(_right(*arguments))
"""
NO_NUMPY_INTEGERS = """

_right = NAME

def NAME(*arguments):
    import numpy
    if any(isinstance(argument, numpy.integer) for argument in arguments):
        raise ValueError
    return _right(*arguments)
"""


@pytest.fixture
def grade_changed(native_grader, solution):
    def grade(name, change):
        challenge = load_challenge(name)
        function = "AlertRule.assess" if name == "frozen-threshold" else name.replace("-", "_")
        code = challenge.files["reference.py"].decode() + change.replace("NAME", function)
        return native_grader.grade(challenge, solution(code))

    return grade


@pytest.mark.parametrize(
    "name",
    [
        "alert-report",
        "precision-recall-curve",
        "average-precision",
        "roc-auc",
        "expected-precision",
        "frozen-threshold",
    ],
)
def test_an_answer_in_float32_is_marked_down_and_shown(grade_changed, name):
    report = grade_changed(name, NARROWED)
    assert 0 < report.score < report.max_score
    assert "float32" in report.counterexample.actual


@pytest.mark.parametrize("name", ["expected-precision", "inspection-queue"])
def test_refusing_numpy_integers_is_marked_down_and_shown(grade_changed, name):
    report = grade_changed(name, NO_NUMPY_INTEGERS)
    assert report.score == report.max_score - 1
    assert "np.int64" in report.counterexample.call
