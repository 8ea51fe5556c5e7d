from numbers import Real

import numpy as np
import pytest
from solution import alert_report


def widened(number):
    """numpy would compare a float32 in its own precision, and so miss an error above 1e-9."""
    return float(number) if isinstance(number, np.floating) else number


def check(actual, alerts, precision, recall):
    expected = {"alerts": alerts, "precision": precision, "recall": recall}
    assert isinstance(actual, dict), "The report must be a dict."
    for key, value in actual.items():
        assert value is None or isinstance(value, Real), f"{key!r} must be one number, or None."
    actual = {key: widened(value) for key, value in actual.items()}
    assert actual == pytest.approx(expected, abs=1e-9)


@pytest.mark.hint(
    "Count the alerts, the faults, and the pumps that are both. Which count is each ratio divided by?"
)
def test_high_threshold():
    """A high threshold finds one of two faults"""
    check(alert_report([0.95, 0.80, 0.70, 0.10], [1, 0, 1, 0], 0.90), alerts=1, precision=1.0, recall=0.5)


@pytest.mark.hint("Follow pump C through the worked example.")
def test_score_on_threshold():
    """A score equal to the threshold is alerted"""
    check(alert_report([0.95, 0.80, 0.70, 0.10], [1, 0, 1, 0], 0.70), alerts=3, precision=2 / 3, recall=1.0)


@pytest.mark.hint("Each score goes with the label in the same position.")
def test_unsorted():
    """Pumps come in any order"""
    check(alert_report([0.6, 0.4, 0.9], [0, 1, 1], 0.5), alerts=2, precision=0.5, recall=0.5)


@pytest.mark.hint("No visits were made, so none was right or wrong. The fault was still missed.")
def test_no_alerts():
    """With no alerts there is no precision"""
    check(alert_report([0.3, 0.2], [1, 0], 0.9), alerts=0, precision=None, recall=0.0)


@pytest.mark.hint("Every pump needs one score and one label.")
def test_missing_label():
    """A missing label is refused"""
    with pytest.raises(ValueError):
        alert_report([0.9, 0.6, 0.2], [1, 0], 0.5)
