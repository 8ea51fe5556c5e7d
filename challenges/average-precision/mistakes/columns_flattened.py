"""Input that is not one-dimensional gets an answer instead of an error.

A column or a table may mean that the caller passed the wrong thing, and an answer hides that. Look
at the number of dimensions as it arrives, and refuse anything but one.
"""

import numpy as np


def _checked(scores, labels):
    scores = np.asarray(scores, dtype=float)
    labels = np.asarray(labels)
    scores, labels = scores.ravel(), labels.ravel()
    if len(scores) != len(labels):
        raise ValueError("scores and labels must have the same length")
    if not np.isfinite(scores).all():
        raise ValueError("scores must be finite")
    if not ((labels == 0) | (labels == 1)).all():
        raise ValueError("labels must be 0 or 1")
    return scores, labels == 1


def _steps(scores, faulty):
    """The alerts raised and the faults found at each distinct score, from high to low."""
    _, group = np.unique(scores, return_inverse=True)
    return np.bincount(group)[::-1].cumsum(), np.bincount(group, weights=faulty)[::-1].cumsum()


def average_precision(scores, labels):
    scores, faulty = _checked(scores, labels)
    if not faulty.any():
        return None
    alerts, found = _steps(scores, faulty)
    precision = found / alerts
    rise = np.diff(found / faulty.sum(), prepend=0)
    return float(np.sum(rise * precision))
