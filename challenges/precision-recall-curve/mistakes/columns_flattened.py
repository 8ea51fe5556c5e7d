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
    """The distinct scores from high to low, with the alerts raised and the faults found at each."""
    thresholds, group = np.unique(scores, return_inverse=True)
    alerts = np.bincount(group)[::-1].cumsum()
    found = np.bincount(group, weights=faulty)[::-1].cumsum()
    return thresholds[::-1], alerts, found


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
