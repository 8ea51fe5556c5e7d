"""Scores and labels of different lengths get an answer, as if the extra rows were not there.

A missing row could be anywhere, so there is no telling which label belongs to which pump. Refuse such
input before pairing anything up.
"""

import numpy as np


def _checked(scores, labels):
    scores = np.asarray(scores, dtype=float)
    labels = np.asarray(labels)
    if scores.ndim != 1 or labels.ndim != 1:
        raise ValueError("scores and labels must be one-dimensional")
    shortest = min(len(scores), len(labels))
    scores, labels = scores[:shortest], labels[:shortest]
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
    return float((wins + ties / 2) / pairs)
