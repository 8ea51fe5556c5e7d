"""Model-written: sorts the pumps and keeps running totals in plain Python."""

import math


def validate(scores, labels):
    for values in (scores, labels):
        if getattr(values, "ndim", 1) != 1 or not hasattr(values, "__len__"):
            raise ValueError("expected a flat sequence")
        if any(hasattr(kind, "__len__") for kind in set(map(type, values))):
            raise ValueError("expected a number for each pump")
    if len(scores) != len(labels):
        raise ValueError("expected one label for each score")
    if any(label not in (0, 1) for label in labels):
        raise ValueError("a label is 0 or 1")
    if not all(map(math.isfinite, scores)):
        raise ValueError("a score is finite")


def precision_recall_curve(scores, labels):
    scores, labels = (values.tolist() if hasattr(values, "tolist") else values for values in (scores, labels))
    validate(scores, labels)
    pumps = sorted(zip(scores, labels, strict=True), key=lambda pump: -pump[0])
    faults = sum(label for _, label in pumps)
    points, found = [], 0
    for seen, (score, label) in enumerate(pumps, start=1):
        found += label
        if seen == len(pumps) or pumps[seen][0] != score:
            recall = found / faults if faults else None
            points.append({"alerts": seen, "threshold": score, "recall": recall, "precision": found / seen})
    return points
