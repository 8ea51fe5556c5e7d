"""Model-written: exact arithmetic, converted to a float at the end."""

import math
from fractions import Fraction


def expected_precision(sensitivity, false_positive_rate, prevalence):
    rates = [float(sensitivity), float(false_positive_rate), float(prevalence)]
    if any(map(math.isnan, rates)) or min(rates) < 0 or max(rates) > 1:
        raise ValueError("not a probability")
    hit, slip, faulty = map(Fraction, rates)
    try:
        return float(hit * faulty / (slip + (hit - slip) * faulty))
    except ZeroDivisionError:
        return None
