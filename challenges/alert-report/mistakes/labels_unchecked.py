"""Labels other than 0 and 1 get an answer instead of an error.

A label such as 2 or -1 says neither fault nor healthy, so any count that includes it is a guess. Check
every label before counting.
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
