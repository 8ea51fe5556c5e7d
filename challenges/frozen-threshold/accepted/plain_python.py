"""Model-written: the threshold is the lowest score of a fault that the team can afford."""

import math


def validate(scores, labels):
    for values in (scores, labels):
        if getattr(values, "ndim", 1) != 1 or not hasattr(values, "__len__"):
            raise ValueError("expected a flat sequence")
        if any(hasattr(value, "__len__") for value in values):
            raise ValueError("expected a number for each pump")
    if len(scores) != len(labels):
        raise ValueError("expected one label for each score")
    if any(label not in (0, 1) for label in labels):
        raise ValueError("a label is 0 or 1")
    if not all(map(math.isfinite, scores)):
        raise ValueError("a score is finite")


class AlertRule:
    @staticmethod
    def fit(scores, labels, max_alerts):
        validate(scores, labels)
        if max_alerts < 0:
            raise ValueError("the limit is negative")
        scores = [float(score) for score in scores]
        faults = [score for score, label in zip(scores, labels, strict=True) if label]
        rule = AlertRule()
        rule.threshold = min((f for f in faults if sum(s >= f for s in scores) <= max_alerts), default=None)
        return rule

    def assess(self, scores, labels):
        validate(scores, labels)
        pumps = [] if self.threshold is None else zip(scores, labels, strict=True)
        visited = [int(label) for score, label in pumps if float(score) >= self.threshold]
        return {
            "alerts": len(visited),
            "precision": sum(visited) / len(visited) if visited else None,
            "recall": sum(visited) / sum(map(int, labels)) if any(labels) else None,
        }
