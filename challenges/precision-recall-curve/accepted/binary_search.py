"""Model-written: counts the pumps at or above each threshold by binary search."""

import numpy as np


def as_arrays(scores, labels):
    x, y = np.array(scores, dtype=np.float64), np.array(labels)
    if x.ndim != 1 or x.shape != y.shape:
        raise ValueError("expected two vectors of one length")
    if y.dtype.kind not in "biuf" or not np.isin(y, [0, 1]).all() or not np.isfinite(x).all():
        raise ValueError("expected finite scores and binary labels")
    return x, y.astype(np.int64)


def precision_recall_curve(scores, labels):
    x, y = as_arrays(scores, labels)
    cuts = np.flip(np.unique(x))
    alerts = x.size - np.searchsorted(np.sort(x), cuts)
    hits = y.sum() - np.searchsorted(np.sort(x[y == 1]), cuts)
    recalls = (hits / y.sum()).tolist() if y.any() else [None] * cuts.size
    columns = cuts.tolist(), alerts.tolist(), (hits / alerts).tolist(), recalls
    return [
        {"threshold": t, "alerts": a, "precision": p, "recall": r}
        for t, a, p, r in zip(*columns, strict=True)
    ]
