"""Model-written: admits one group of equal scores at a time, in plain Python."""

import math
from collections import defaultdict


def inspection_queue(scores, capacity, ties):
    if getattr(scores, "ndim", 1) != 1 or not hasattr(scores, "__len__"):
        raise ValueError("expected a flat sequence")
    if capacity < 0 or ties not in {"first", "all", "none"}:
        raise ValueError("bad capacity or policy")
    groups = defaultdict(list)
    for row, score in enumerate(scores):
        if hasattr(score, "__len__") or not math.isfinite(score):
            raise ValueError("expected a finite number for each pump")
        groups[float(score)].append(row)
    queue = []
    for score in sorted(groups, reverse=True):
        room, group = capacity - len(queue), groups[score]
        if room <= 0 or (ties == "none" and len(group) > room):
            break
        queue += group[:room] if ties == "first" else group
    return queue
