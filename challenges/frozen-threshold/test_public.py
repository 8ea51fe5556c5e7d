from numbers import Real

import numpy as np
import pytest
from solution import AlertRule


def widened(number):
    """numpy would compare a float32 in its own precision, and so miss an error above 1e-9."""
    return float(number) if isinstance(number, np.floating) else number


def check_report(actual, alerts, precision, recall):
    expected = {"alerts": alerts, "precision": precision, "recall": recall}
    assert isinstance(actual, dict), "The report must be a dict."
    for key, value in actual.items():
        assert value is None or isinstance(value, Real), f"{key!r} must be one number, or None."
    actual = {key: widened(value) for key, value in actual.items()}
    assert actual == pytest.approx(expected, abs=1e-9)


def check_threshold(rule, expected):
    actual = rule.threshold
    assert actual is None or isinstance(actual, Real), "The threshold must be one number, or None."
    assert widened(actual) == pytest.approx(expected, abs=1e-9)


@pytest.mark.hint("A candidate may use the whole allowance.")
def test_three_alerts():
    """Three alerts are enough to find both faults"""
    check_threshold(AlertRule.fit([0.95, 0.80, 0.70, 0.10], [1, 0, 1, 0], 3), 0.7)


@pytest.mark.hint("0.95 and 0.80 find the same fault. Which needs fewer visits?")
def test_two_alerts():
    """The worked example: the higher of two equal candidates"""
    check_threshold(AlertRule.fit([0.95, 0.80, 0.70, 0.10], [1, 0, 1, 0], 2), 0.95)


@pytest.mark.points(2)
@pytest.mark.hint("Apply the fitted threshold as it is, and count among the new pumps only.")
def test_assess():
    """The worked example: assessing new pumps"""
    rule = AlertRule.fit([0.95, 0.80, 0.70, 0.10], [1, 0, 1, 0], 2)
    check_report(rule.assess([0.99, 0.96, 0.90, 0.30], [0, 1, 1, 1]), alerts=2, precision=0.5, recall=1 / 3)


@pytest.mark.hint("The only affordable candidate alerts a healthy pump.")
def test_no_threshold():
    """No affordable score finds a fault"""
    check_threshold(AlertRule.fit([0.9, 0.2], [0, 1], 1), None)


@pytest.mark.hint("The limit counts visits.")
def test_negative_limit():
    """A negative limit is refused"""
    with pytest.raises(ValueError):
        AlertRule.fit([0.9, 0.2], [1, 0], -1)
