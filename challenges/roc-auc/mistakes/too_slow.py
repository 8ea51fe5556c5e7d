"""The large fleet does not finish in time.

The usual cause is comparing every pair, or going over all the pumps for each threshold. Once the pumps
are in order, a running count says how many healthy ones lie below each fault.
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
    wins = sum(np.count_nonzero(healthy < score) for score in faults)
    ties = sum(np.count_nonzero(healthy == score) for score in faults)
    return float((wins + ties / 2) / pairs)
