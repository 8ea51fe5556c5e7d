from numbers import Real

import numpy as np
import pytest
from solution import roc_auc


def widened(number):
    """numpy would compare a float32 in its own precision, and so miss an error above 1e-9."""
    return float(number) if isinstance(number, np.floating) else number


def check(actual, expected):
    assert actual is None or isinstance(actual, Real), "The answer must be one number, or None."
    assert widened(actual) == pytest.approx(expected, abs=1e-9)


@pytest.mark.points(2)
@pytest.mark.hint("List the pairs of one faulty and one healthy pump. In how many is the fault on top?")
def test_four_pumps():
    """The fault wins three pairs out of four"""
    check(roc_auc([0.95, 0.80, 0.70, 0.10], [1, 0, 1, 0]), 0.75)


@pytest.mark.points(2)
@pytest.mark.hint("What is the pair at 0.6 worth?")
def test_worked_example():
    """The worked example, with its tie"""
    check(roc_auc([0.9, 0.6, 0.6, 0.4, 0.1], [1, 1, 0, 0, 0]), 11 / 12)


@pytest.mark.hint("Every fault is above every healthy pump.")
def test_perfect_ranking():
    """A perfect ranking scores 1"""
    check(roc_auc([0.2, 0.9, 0.8], [0, 1, 1]), 1.0)


@pytest.mark.hint("There is no pair to compare.")
def test_no_faults():
    """With no faults there is no answer"""
    check(roc_auc([0.9, 0.1], [0, 0]), None)


@pytest.mark.hint("Every pump needs one score and one label.")
def test_missing_label():
    """A missing label is refused"""
    with pytest.raises(ValueError):
        roc_auc([0.9, 0.6, 0.2], [1, 0])
