"""Model-written: compares the scores on either side of the cut, and returns numpy integers."""

import numpy as np


def inspection_queue(scores, capacity, ties):
    x = np.array(scores, dtype=np.float64)
    if x.ndim != 1 or not np.isfinite(x).all() or capacity < 0 or ties not in ["first", "all", "none"]:
        raise ValueError("invalid input")
    rows = np.lexsort((np.arange(x.size), -x))
    length = capacity
    if 0 < capacity < x.size and (cut := x[rows[capacity]]) == x[rows[capacity - 1]]:
        length = {"first": capacity, "all": np.sum(x >= cut), "none": np.sum(x > cut)}[ties]
    return list(rows[:length])
