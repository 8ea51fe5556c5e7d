"""Model-written: the mean, over the faults, of the precision at each fault's own score."""

import numpy as np


def as_arrays(scores, labels):
    x, y = np.array(scores, dtype=np.float64), np.array(labels)
    if x.ndim != 1 or x.shape != y.shape:
        raise ValueError("expected two vectors of one length")
    if y.dtype.kind not in "biuf" or not np.isin(y, [0, 1]).all() or not np.isfinite(x).all():
        raise ValueError("expected finite scores and binary labels")
    return x, y.astype(np.int64)


def average_precision(scores, labels):
    x, y = as_arrays(scores, labels)
    faults = np.sort(x[y == 1])
    if faults.size == 0:
        return None
    hits = faults.size - np.searchsorted(faults, faults)
    alerts = x.size - np.searchsorted(np.sort(x), faults)
    return (hits / alerts).mean()
