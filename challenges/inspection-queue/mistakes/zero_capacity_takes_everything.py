"""A capacity of 0 sends the team to every pump.

Counting back from the end of a list breaks down at zero, because minus zero is the start. No places
means no visits.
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
    ranked = -scores[order]
    if ties == "all":
        group_start = np.searchsorted(ranked, ranked, side="left")
        return order[group_start < capacity].tolist()
    if ties == "none":
        group_end = np.searchsorted(ranked, ranked, side="right")
        return order[group_end <= capacity].tolist()
    ascending = order[::-1]
    return ascending[-capacity:][::-1].tolist()
