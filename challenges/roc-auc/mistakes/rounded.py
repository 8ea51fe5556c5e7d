"""The answer is rounded.

Two detectors may differ only in a late digit, so hand back all of them and leave rounding to whoever
prints the result.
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
    wins = np.searchsorted(healthy, faults, side="left").sum()
    ties = np.searchsorted(healthy, faults, side="right").sum() - wins
    return round(float((wins + ties / 2) / pairs), 4)
