from importlib.util import decode_source

import pytest

from grader.authoring.mutants import mutants_of, mutated_sources
from grader.errors import ChallengeError
from grader.submission.model import Submission


@pytest.mark.parametrize(
    ("source", "mutant"),
    [
        ("y = scores >= t", "y = scores > t"),
        ("y = 0 <= p <= 1", "y = 0 <= p < 1"),
        ("y = np.greater_equal(a, b)", "y = np.greater(a, b)"),
        ("y = (a & b).sum()", "y = (a | b).sum()"),
        ("y = a.sum(axis=0)", "y = a.mean(axis=0)"),
        ("y = a.sum(axis=0)", "y = a.sum()"),
        ("y = np.isfinite(a).all()", "y = np.isfinite(a).any()"),
        ("y = np.argmax(a)", "y = np.argmin(a)"),
        ("y = np.abs(a - b) * 2", "y = (a - b) * 2"),
        ("y = a.copy()", "y = a"),
        ("y = a[::-1]", "y = a[::1]"),
        ("y = a - b * c", "y = a - (b + c)"),
        ("y = a / b if b else None", "y = a / b if b else 0"),
        ("y += a", "y = a"),
        ("if a: b\nelif c: d", "if a: b\nelif False: d"),
        ("y = 'größe', a < b  # kept", "y = 'größe', a <= b  # kept"),
        ("y = (a\n     + b)\nz = c", "y = (a - b)\nz = c"),
    ],
)
def test_mutant_is_made(source, mutant):
    assert mutant in list(mutated_sources(source))


@pytest.mark.parametrize(
    "source",
    [
        '"""A docstring."""',
        "x: int | None",
        "raise ValueError(f'{a + 1}')",
        "if __name__ == '__main__':\n    print(1 + 1)",
        "y = a + b  # pragma: no mutate",
    ],
)
def test_what_no_test_should_pin_down_is_left_alone(source):
    assert list(mutated_sources(source)) == []


def test_mutants_are_distinct_and_compile():
    source = "def f(a):\n    match a:\n        case -1 | None:\n            return True\n    return a and a\n"
    mutants = list(mutated_sources(source))
    assert len({source, *mutants}) == len(mutants) + 1 > 3
    assert all(compile(mutant, "mutant", "exec") for mutant in mutants)


def test_mutants_keep_the_text_of_a_reference_in_another_encoding():
    source = "def f(x):\n    return 'é', x + 1\n".encode("latin-1")
    names = {"solution.py": "reference.py"}
    *_, mutant = mutants_of(Submission({"solution.py": b"# coding: latin-1\n" + source}), names)
    assert "é" in decode_source(mutant.solution.files["solution.py"])
    with pytest.raises(ChallengeError, match=r"reference\.py is not UTF-8"):
        next(mutants_of(Submission({"solution.py": source}), names))
