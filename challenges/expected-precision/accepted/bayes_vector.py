"""Model-written: Bayes' rule on a vector of the two kinds of pump."""

import numpy as np


def expected_precision(sensitivity, false_positive_rate, prevalence):
    given = np.array([sensitivity, false_positive_rate, prevalence], dtype=float)
    if not np.all((given >= 0) & (given <= 1)):
        raise ValueError("not a probability")
    joint = given[:2] * [given[2], 1 - given[2]]
    return (joint / joint.sum())[0] if joint.any() else None
