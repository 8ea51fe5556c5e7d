from numbers import Real

import numpy as np
import pytest
import reference
from solution import expected_precision


def widened(number):
    """numpy would compare a float32 in its own precision, and so miss an error above 1e-9."""
    return float(number) if isinstance(number, np.floating) else number


def check(actual, expected):
    assert actual is None or isinstance(actual, Real), "The answer must be one number, or None."
    assert widened(actual) == pytest.approx(expected, abs=1e-9)


def check_refused(value, others=(0.8, 0.1, 0.3)):
    """`value` is refused in each of the three positions."""
    for position in range(3):
        rates = list(others)
        rates[position] = value
        with pytest.raises(ValueError):
            expected_precision(*rates)


@pytest.mark.points(2)
@pytest.mark.hint("Which group does each of the detector's two rates apply to?")
def test_common_faults():
    """Precision is high when faults are common"""
    check(expected_precision(0.5, 0.25, 0.75), 6 / 7)


@pytest.mark.points(2)
@pytest.mark.hint("If faulty and healthy pumps are alerted equally often, the alerts look like the fleet.")
def test_uninformative():
    """A detector that alerts at random"""
    check(expected_precision(0.3, 0.3, 0.2), 0.2)


@pytest.mark.hint("The valid range includes its ends, which may be written as whole numbers.")
def test_upper_ends():
    """A rate may be exactly 1"""
    check(expected_precision(1, 0.25, 0.2), 0.5)
    check(expected_precision(0.25, 1, 0.8), 0.5)
    check(expected_precision(0.4, 0.7, 1), 1.0)


@pytest.mark.hint("It may miss faults, but what about the alerts it does raise?")
def test_no_false_alerts():
    """A detector that never raises a false alert"""
    check(expected_precision(0.4, 0, 0.01), 1.0)


@pytest.mark.points(2)
@pytest.mark.hint("Is a ratio undefined when its top is zero, or its bottom?")
def test_only_false_alerts():
    """Only false alerts is a precision of zero"""
    check(expected_precision(0.9, 0.9, 0.5), 0.5)
    check(expected_precision(0.9, 0.2, 0), 0.0)
    check(expected_precision(0, 0.2, 0.3), 0.0)


@pytest.mark.points(2)
@pytest.mark.hint("A group raises no alerts if its rate is zero, and also if it has no pumps.")
def test_no_alerts():
    """No alerts expected: precision is undefined"""
    check(expected_precision(0.9, 0, 0), None)
    check(expected_precision(0, 0.4, 1), None)
    check(expected_precision(0, 0, 0.5), None)


@pytest.mark.hint("Dividing numpy numbers by zero raises no error, so there is nothing to catch.")
def test_numpy_numbers():
    """numpy numbers follow the same rules"""
    check(expected_precision(*np.array([0.6, 0.2, 0.25])), 0.5)
    check(expected_precision(*np.array([0.6, 0.0, 0.0])), None)


@pytest.mark.hint("A numpy integer works like an `int`, but is not an instance of it.")
def test_numpy_integers():
    """A whole rate may be a numpy integer"""
    check(expected_precision(np.int64(1), np.int64(1), np.int64(1)), 1.0)


@pytest.mark.hint(
    "A tolerance, a rounded count or a small added constant can be larger than the numbers themselves."
)
def test_very_rare():
    """Very rare alerts still have a precision"""
    check(expected_precision(0.5, 0.5, 0.25), 0.25)
    check(expected_precision(0.5, 1.5e-18, 1e-18), 0.25)


@pytest.mark.hint("Check each of the three arguments, with no tolerance.")
def test_below_zero():
    """A rate below 0 is refused"""
    for value in (-0.5, -1e-12, -np.inf):
        check_refused(value)


@pytest.mark.hint("Check each of the three arguments, with no tolerance.")
def test_above_one():
    """A rate above 1 is refused"""
    for value in (1.5, 1 + 1e-12, np.inf):
        check_refused(value)


@pytest.mark.hint("Is NaN below 0? Is it above 1? Is it between them?")
def test_nan():
    """NaN is refused"""
    check_refused(np.nan)


@pytest.mark.hint("Does any shortcut return before all three arguments have been checked?")
def test_checks_come_first():
    """A bad rate is refused even when the answer looks obvious"""
    for others in [(0, 0, 0), (1, 1, 1)]:
        check_refused(2, others)


@pytest.mark.points(3)
@pytest.mark.hint("Imagine a fleet, split it into faulty and healthy pumps, and count the alerts from each.")
@pytest.mark.parametrize("scale", [(1, 1, 1), (1, 0.1, 0.01)])
def test_random_fleets(rng, scale):
    """Random detectors and fleets"""
    for rates in (rng.uniform(0.01, 1, size=(3, 3)) * scale).tolist():
        expected = reference.expected_precision(*rates)
        check(expected_precision(*rates), expected)
