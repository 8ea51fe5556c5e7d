"""The area before the first threshold is missing.

The curve starts with nothing alerted, at the origin. When a faulty and a healthy pump share the top
score, that first stretch has area under it.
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


def roc_auc(scores, labels):
    scores, faulty = _checked(scores, labels)
    faults, healthy = scores[faulty], np.sort(scores[~faulty])
    pairs = len(faults) * len(healthy)
    if not pairs:
        return None
    _, group = np.unique(-scores, return_inverse=True)
    true_rate = np.bincount(group, weights=faulty).cumsum() / len(faults)
    false_rate = np.bincount(group, weights=~faulty).cumsum() / len(healthy)
    return float(np.trapezoid(true_rate, false_rate))
