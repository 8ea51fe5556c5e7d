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
