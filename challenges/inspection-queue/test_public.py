from numbers import Integral

import pytest
from solution import inspection_queue


def check(actual, expected):
    assert isinstance(actual, list), "The queue must be a list."
    for row in actual:
        assert isinstance(row, Integral) and not isinstance(row, bool), "Each entry must be a row index."
    assert actual == expected


@pytest.mark.hint("The queue holds row numbers, not scores.")
def test_highest_first():
    """The highest scores go first"""
    check(inspection_queue([0.3, 0.8, 0.1, 0.9], 2, "first"), [3, 1])


@pytest.mark.hint("Two places are left for rows 0, 3 and 4. Which of them come earliest?")
def test_first():
    """The worked example with 'first'"""
    check(inspection_queue([0.7, 0.2, 0.9, 0.7, 0.7], 3, "first"), [2, 0, 3])


@pytest.mark.hint("The group at 0.7 has started, so it goes in whole.")
def test_all():
    """The worked example with 'all'"""
    check(inspection_queue([0.7, 0.2, 0.9, 0.7, 0.7], 3, "all"), [2, 0, 3, 4])


@pytest.mark.hint("The group at 0.7 does not fit, and nothing below it takes its place.")
def test_none():
    """The worked example with 'none'"""
    check(inspection_queue([0.7, 0.2, 0.9, 0.7, 0.7], 3, "none"), [2])


@pytest.mark.hint("There are exactly three policies.")
def test_unknown_policy():
    """An unknown policy is refused"""
    with pytest.raises(ValueError):
        inspection_queue([0.5, 0.5], 1, "random")
