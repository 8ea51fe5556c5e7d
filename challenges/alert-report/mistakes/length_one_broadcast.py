"""A single score or label is stretched over all the pumps.

numpy does this silently with an array of length 1, so its own errors are not a length check. Every pump
needs its own score and its own label.
"""

import numpy as np


def _checked(scores, labels):
    scores = np.asarray(scores, dtype=float)
    labels = np.asarray(labels)
    if scores.ndim != 1 or labels.ndim != 1:
        raise ValueError("scores and labels must be one-dimensional")
    if not np.isfinite(scores).all():
        raise ValueError("scores must be finite")
    if not ((labels == 0) | (labels == 1)).all():
        raise ValueError("labels must be 0 or 1")
    return scores, labels == 1


def alert_report(scores, labels, threshold):
    scores, faulty = _checked(scores, labels)
    if np.isnan(threshold):
        raise ValueError("the threshold must not be NaN")
    alerted = scores >= threshold
    alerts = int(alerted.sum())
    faults = int(faulty.sum())
    found = int((alerted & faulty).sum())
    precision = found / alerts if alerts else None
    recall = found / faults if faults else None
    return {"alerts": alerts, "precision": precision, "recall": recall}
