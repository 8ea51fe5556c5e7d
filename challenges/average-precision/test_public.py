from numbers import Real

import numpy as np
import pytest
from solution import average_precision


def widened(number):
    """numpy would compare a float32 in its own precision, and so miss an error above 1e-9."""
    return float(number) if isinstance(number, np.floating) else number


def check(actual, expected):
    assert actual is None or isinstance(actual, Real), "The answer must be one number, or None."
    assert widened(actual) == pytest.approx(expected, abs=1e-9)


@pytest.mark.points(2)
@pytest.mark.hint(
    "Print each step's precision and rise in recall, and compare them with the table in the prompt."
)
def test_worked_example():
    """The worked example"""
    check(average_precision([0.95, 0.80, 0.70, 0.10], [1, 0, 1, 0]), 5 / 6)


@pytest.mark.hint("Every fault is found while precision is still 1. What do the rises in recall add up to?")
def test_perfect_ranking():
    """A perfect ranking scores 1"""
    check(average_precision([0.2, 0.9, 0.8], [0, 1, 1]), 1.0)


@pytest.mark.hint("All four pumps enter at once.")
def test_one_score():
    """Equal scores are a single step"""
    check(average_precision([0.5, 0.5, 0.5, 0.5], [1, 0, 1, 0]), 0.5)


@pytest.mark.hint("Recall has nothing to divide by.")
def test_no_faults():
    """With no faults there is no answer"""
    check(average_precision([0.9, 0.1], [0, 0]), None)


@pytest.mark.hint("Every pump needs one score and one label.")
def test_missing_label():
    """A missing label is refused"""
    with pytest.raises(ValueError):
        average_precision([0.9, 0.6, 0.2], [1, 0])
