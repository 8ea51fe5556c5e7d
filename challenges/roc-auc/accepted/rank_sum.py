"""Model-written: the Mann-Whitney rank sum, with tied scores sharing their mean rank."""

import numpy as np


def as_arrays(scores, labels):
    x, y = np.array(scores, dtype=np.float64), np.array(labels)
    if x.ndim != 1 or x.shape != y.shape:
        raise ValueError("expected two vectors of one length")
    if y.dtype.kind not in "biuf" or not np.isin(y, [0, 1]).all() or not np.isfinite(x).all():
        raise ValueError("expected finite scores and binary labels")
    return x, y.astype(np.int64)


def roc_auc(scores, labels):
    x, y = as_arrays(scores, labels)
    faults = y.sum()
    if faults in (0, y.size):
        return None
    _, group, sizes = np.unique(x, return_inverse=True, return_counts=True)
    ranks = (sizes.cumsum() - (sizes - 1) / 2)[group]
    return (ranks[y == 1].sum() - faults * (faults + 1) / 2) / (faults * (y.size - faults))
