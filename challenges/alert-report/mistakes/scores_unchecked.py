"""A NaN score gets an answer instead of an error.

NaN is neither above nor below any number, so that pump has no place in the ranking and the result
cannot be trusted. Check that every score is finite first.
"""

import numpy as np


def _checked(scores, labels):
    scores = np.asarray(scores, dtype=float)
    labels = np.asarray(labels)
    if scores.ndim != 1 or labels.ndim != 1:
        raise ValueError("scores and labels must be one-dimensional")
    if len(scores) != len(labels):
        raise ValueError("scores and labels must have the same length")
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
