"""The queue is always cut at the capacity, whatever the policy.

That is right for "first" only. The other two never split a group of equal scores: one takes it whole
and the other leaves it out.
"""

import numpy as np


def inspection_queue(scores, capacity, ties):
    scores = np.asarray(scores, dtype=float)
    if scores.ndim != 1:
        raise ValueError("scores must be one-dimensional")
    if not np.isfinite(scores).all():
        raise ValueError("scores must be finite")
    if capacity < 0:
        raise ValueError("capacity must not be negative")
    if ties not in ("first", "all", "none"):
        raise ValueError("ties must be first, all or none")
    order = np.argsort(-scores, kind="stable")
    return order[:capacity].tolist()
