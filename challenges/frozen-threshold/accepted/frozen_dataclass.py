"""Model-written: an immutable rule, fitted from the best score that misses the limit."""

from dataclasses import dataclass

import numpy as np


def as_arrays(scores, labels):
    x, y = np.array(scores, dtype=np.float64), np.array(labels)
    if x.ndim != 1 or x.shape != y.shape:
        raise ValueError("expected two vectors of one length")
    if y.dtype.kind not in "biuf" or not np.isin(y, [0, 1]).all() or not np.isfinite(x).all():
        raise ValueError("expected finite scores and binary labels")
    return x, y.astype(np.int64)


@dataclass(frozen=True)
class AlertRule:
    threshold: float | None

    @classmethod
    def fit(cls, scores, labels, max_alerts):
        x, y = as_arrays(scores, labels)
        if max_alerts < 0:
            raise ValueError("the limit is negative")
        too_low = np.sort(x)[-max_alerts - 1] if max_alerts < x.size else -np.inf
        reachable = x[(y == 1) & (x > too_low)]
        return cls(reachable.min() if reachable.size else None)

    def assess(self, scores, labels):
        x, y = as_arrays(scores, labels)
        alert = np.zeros(x.size, dtype=bool) if self.threshold is None else x >= self.threshold
        return {
            "alerts": alert.sum(),
            "precision": y[alert].mean() if alert.any() else None,
            "recall": alert[y == 1].mean() if y.any() else None,
        }
