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
    # Negated, so that the highest score sorts first.
    faults, healthy = np.sort(-scores[faulty]), -scores[~faulty]
    pairs = len(faults) * len(healthy)
    if not pairs:
        return None
    wins = np.searchsorted(faults, healthy).sum()
    ties = np.searchsorted(faults, healthy, side="right").sum() - wins
    return float((wins + ties / 2) / pairs)
