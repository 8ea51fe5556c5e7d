"""Unsigned scores are negated in their own type.

An unsigned integer cannot be negative, so it wraps round to a large value, while 0 stays 0 and jumps to
the top of the ranking. Convert the scores to float64 before doing any arithmetic on them.
"""

import numpy as np


def inspection_queue(scores, capacity, ties):
    scores = np.asarray(scores)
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
        group_start = np.searchsorted(ranked, ranked)
        return order[group_start < capacity].tolist()
    if ties == "none":
        group_end = np.searchsorted(ranked, ranked, side="right")
        return order[group_end <= capacity].tolist()
    return order[:capacity].tolist()
