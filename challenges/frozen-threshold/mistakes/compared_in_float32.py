"""float32 scores are compared in their own type.

numpy rounds a Python float to the array's type before comparing, which can move the threshold onto a
score that lies below it. Convert the scores to float64 first.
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


def _best_threshold(scores, faulty, max_alerts):
    threshold, most_found = None, 0
    for candidate in np.unique(scores)[::-1].tolist():
        chosen = scores >= candidate
        found = (chosen & faulty).sum()
        if chosen.sum() <= max_alerts and found > most_found:
            threshold, most_found = candidate, found
    return threshold


class AlertRule:
    def __init__(self, threshold):
        self.threshold = threshold

    @classmethod
    def fit(cls, scores, labels, max_alerts):
        scores, faulty = _checked(scores, labels)
        if max_alerts < 0:
            raise ValueError("max_alerts must not be negative")
        return cls(_best_threshold(scores, faulty, max_alerts))

    def assess(self, scores, labels):
        scores, faulty = _checked(scores, labels)
        alerted = scores >= (np.inf if self.threshold is None else self.threshold)
        alerts = int(alerted.sum())
        faults = int(faulty.sum())
        found = int((alerted & faulty).sum())
        precision = found / alerts if alerts else None
        recall = found / faults if faults else None
        return {"alerts": alerts, "precision": precision, "recall": recall}
