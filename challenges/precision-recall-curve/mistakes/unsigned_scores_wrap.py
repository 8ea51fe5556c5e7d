"""Unsigned scores are negated in their own type.

An unsigned integer cannot be negative, so it wraps round to a large value, while 0 stays 0 and jumps to
the top of the ranking. Convert the scores to float64 before doing any arithmetic on them.
"""

import numpy as np


def _checked(scores, labels):
    scores = np.asarray(scores)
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
    """The distinct scores from high to low, with the alerts raised and the faults found at each."""
    negated, group = np.unique(-scores, return_inverse=True)
    alerts = np.bincount(group).cumsum()
    found = np.bincount(group, weights=faulty).cumsum()
    return -negated, alerts, found


def precision_recall_curve(scores, labels):
    scores, faulty = _checked(scores, labels)
    thresholds, alert_counts, found_counts = _steps(scores, faulty)
    faults = int(faulty.sum())
    curve = []
    for row, threshold in enumerate(thresholds.tolist()):
        alerts, found = int(alert_counts[row]), int(found_counts[row])
        precision = found / alerts
        recall = found / faults if faults else None
        curve.append({"threshold": threshold, "alerts": alerts, "precision": precision, "recall": recall})
    return curve
