"""A NaN score gets an answer instead of an error.

NaN is neither above nor below any number, so that pump has no place in the ranking and the result
cannot be trusted. Check that every score is finite first.
"""

import numpy as np


def inspection_queue(scores, capacity, ties):
    scores = np.asarray(scores, dtype=float)
    if scores.ndim != 1:
        raise ValueError("scores must be one-dimensional")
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
    return order[:capacity].tolist()
