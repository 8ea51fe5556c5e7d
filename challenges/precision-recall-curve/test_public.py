from numbers import Real

import numpy as np
import pytest
from solution import precision_recall_curve

KEYS = ("threshold", "alerts", "precision", "recall")


def widened(number):
    """numpy would compare a float32 in its own precision, and so miss an error above 1e-9."""
    return float(number) if isinstance(number, np.floating) else number


def check(curve, rows):
    """Each row is a point's (threshold, alerts, precision, recall)."""
    assert isinstance(curve, list), "The curve must be a list."
    assert len(curve) == len(rows), "The curve must have one point for each distinct score."
    for index, (actual, row) in enumerate(zip(curve, rows, strict=True)):
        assert isinstance(actual, dict), "Each point must be a dict."
        for key, value in actual.items():
            assert value is None or isinstance(value, Real), f"{key!r} must be one number, or None."
        expected = dict(zip(KEYS, row, strict=True))
        actual = {key: widened(value) for key, value in actual.items()}
        assert actual == pytest.approx(expected, abs=1e-9), f"The point at index {index} differs."


@pytest.mark.points(2)
@pytest.mark.hint("Start at the highest score and let one more pump in at each step, down to the lowest.")
def test_four_pumps():
    """Four different scores make four points"""
    curve = precision_recall_curve([0.95, 0.80, 0.70, 0.10], [1, 0, 1, 0])
    check(curve, [(0.95, 1, 1, 0.5), (0.8, 2, 0.5, 0.5), (0.7, 3, 2 / 3, 1), (0.1, 4, 0.5, 1)])


@pytest.mark.points(2)
@pytest.mark.hint("The two pumps at 0.7 enter in the same step.")
def test_worked_example():
    """The worked example, with its tie"""
    curve = precision_recall_curve([0.7, 0.9, 0.2, 0.7, 0.4], [1, 1, 0, 0, 1])
    check(curve, [(0.9, 1, 1, 1 / 3), (0.7, 3, 2 / 3, 2 / 3), (0.4, 4, 0.75, 1), (0.2, 5, 0.6, 1)])


@pytest.mark.hint("The visit is still made, so the point is still there.")
def test_no_faults():
    """With no faults there is no recall"""
    curve = precision_recall_curve([0.4], [0])
    check(curve, [(0.4, 1, 0, None)])


@pytest.mark.hint("Every pump needs one score and one label.")
def test_missing_label():
    """A missing label is refused"""
    with pytest.raises(ValueError):
        precision_recall_curve([0.9, 0.6, 0.2], [1, 0])
