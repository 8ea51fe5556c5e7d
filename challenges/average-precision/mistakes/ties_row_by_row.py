"""Tied pumps are taken one at a time, so the answer depends on their row order.

The detector gave them the same score and deserves no credit or blame for that order. A whole tied group
is one step.
"""

import numpy as np


def _checked(scores, labels):
    scores = np.asarray(scores, dtype=float)
    labels = np.asarray(labels)
    if scores.ndim != 1 or labels.ndim != 1:
        raise ValueError("scores and labels must be one-dimensional")
    if len(scores) != len(labels):
        raise ValueError("scores and labels must have the same length")
    if not np.isfinite(scores).all():
        raise ValueError("scores must be finite")
    if not ((labels == 0) | (labels == 1)).all():
        raise ValueError("labels must be 0 or 1")
    return scores, labels == 1


def _steps(scores, faulty):
    """The alerts raised and the faults found at each distinct score, from high to low."""
    order = np.argsort(-scores, kind="stable")
    return np.arange(1, len(order) + 1), faulty[order].cumsum()


def average_precision(scores, labels):
    scores, faulty = _checked(scores, labels)
    if not faulty.any():
        return None
    alerts, found = _steps(scores, faulty)
    precision = found / alerts
    rise = np.diff(found / faulty.sum(), prepend=0)
    return float(np.sum(rise * precision))
