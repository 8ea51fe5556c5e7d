from numbers import Real

import numpy as np
import pytest
from solution import expected_precision


def widened(number):
    """numpy would compare a float32 in its own precision, and so miss an error above 1e-9."""
    return float(number) if isinstance(number, np.floating) else number


def check(actual, expected):
    assert actual is None or isinstance(actual, Real), "The answer must be one number, or None."
    assert widened(actual) == pytest.approx(expected, abs=1e-9)


@pytest.mark.points(2)
@pytest.mark.hint("Count the true and the false alerts among 1,000 pumps, as the prompt does.")
def test_rare_faults():
    """The worked example: one pump in a hundred is faulty"""
    check(expected_precision(0.8, 0.1, 0.01), 8 / 107)


@pytest.mark.hint("Half of the pumps are faulty. How many alerts come from each half?")
def test_bench():
    """The same detector on the test bench"""
    check(expected_precision(0.8, 0.1, 0.5), 8 / 9)


@pytest.mark.hint("This detector never alerts any pump.")
def test_no_alerts():
    """With no alerts there is no precision"""
    check(expected_precision(0.0, 0.0, 0.3), None)


@pytest.mark.hint("Each argument is a fraction from 0 to 1.")
def test_percentage():
    """A percentage is refused"""
    with pytest.raises(ValueError):
        expected_precision(80, 0.1, 0.01)
