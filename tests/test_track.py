"""The bundled references, checked against scikit-learn, brute force and published values."""

import runpy
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

from grader.challenge.model import load_challenge

CHALLENGES = Path(__file__).parent.parent / "challenges"
TRACK = [
    "alert-report",
    "precision-recall-curve",
    "average-precision",
    "roc-auc",
    "expected-precision",
    "inspection-queue",
    "frozen-threshold",
]
LESSON = [0.95, 0.80, 0.70, 0.10], [1, 0, 1, 0]


@cache
def reference(challenge):
    name = "AlertRule" if challenge == "frozen-threshold" else challenge.replace("-", "_")
    return runpy.run_path(str(CHALLENGES / challenge / "reference.py"))[name]


def close(expected):
    return pytest.approx(expected, abs=1e-12)


def sklearn_report(labels, alerted):
    ratios = {"precision": metrics.precision_score, "recall": metrics.recall_score}
    report = {name: score(labels, alerted, zero_division=np.nan) for name, score in ratios.items()}
    return {"alerts": alerted.sum()} | {name: None if np.isnan(v) else v for name, v in report.items()}


@pytest.fixture(params=range(12))
def pumps(request):
    """Both kinds of pump, with more rows than distinct scores."""
    rng = np.random.default_rng(request.param)
    count = rng.integers(12, 60)
    scores = rng.choice(rng.normal(size=rng.integers(1, 12)), size=count)
    labels = (rng.random(count) < rng.random()).astype(int)
    labels[:2] = 0, 1
    return scores, labels


def test_alert_report_matches_sklearn(pumps):
    scores, labels = pumps
    for threshold in (scores[0], 0.0, np.inf):
        expected = sklearn_report(labels, scores >= threshold)
        assert reference("alert-report")(scores, labels, threshold) == close(expected)


def test_curve_matches_sklearn(pumps):
    scores, labels = pumps
    precision, recall, thresholds = metrics.precision_recall_curve(labels, scores)
    # scikit-learn's thresholds ascend, and it adds a last point that has no threshold.
    expected = [
        close({"threshold": t, "alerts": np.sum(scores >= t), "precision": p, "recall": r})
        for t, p, r in zip(thresholds, precision[:-1], recall[:-1], strict=True)
    ]
    assert reference("precision-recall-curve")(scores, labels) == expected[::-1]


def test_average_precision_matches_sklearn(pumps):
    scores, labels = pumps
    assert reference("average-precision")(scores, labels) == close(
        metrics.average_precision_score(labels, scores)
    )


def test_roc_auc_matches_sklearn(pumps):
    scores, labels = pumps
    assert reference("roc-auc")(scores, labels) == close(metrics.roc_auc_score(labels, scores))


def test_expected_precision_recovers_the_measured_precision(pumps):
    scores, labels = pumps
    alerted = scores >= scores[0]
    rates = alerted[labels == 1].mean(), alerted[labels == 0].mean(), labels.mean()
    assert reference("expected-precision")(*rates) == close(metrics.precision_score(labels, alerted))


def test_queue_matches_brute_force(pumps):
    scores, _ = pumps
    queue = reference("inspection-queue")
    ranked = sorted(range(len(scores)), key=lambda row: (-scores[row], row))
    for capacity in range(len(scores) + 2):
        inside, outside = set(scores[ranked[:capacity]]), set(scores[ranked[capacity:]])
        assert queue(scores, capacity, "first") == ranked[:capacity]
        assert queue(scores, capacity, "all") == [row for row in ranked if scores[row] in inside]
        assert queue(scores, capacity, "none") == [row for row in ranked if scores[row] not in outside]


def test_fitted_threshold_is_the_best_on_sklearns_curve(pumps):
    scores, labels = pumps
    _, recall, thresholds = metrics.precision_recall_curve(labels, scores)
    points = list(zip(recall[:-1], thresholds, strict=True))
    for limit in range(len(scores) + 2):
        useful = [(r, t) for r, t in points if r > 0 and np.sum(scores >= t) <= limit]
        _, best = max(useful, default=(0, None))
        assert reference("frozen-threshold").fit(scores, labels, limit).threshold == best


def test_assessment_matches_sklearn(pumps):
    scores, labels = pumps
    rule = reference("frozen-threshold").fit(scores[:8], labels[:8], 5)
    alerted = scores[8:] >= (np.inf if rule.threshold is None else rule.threshold)
    assert rule.assess(scores[8:], labels[8:]) == close(sklearn_report(labels[8:], alerted))


@pytest.mark.parametrize(
    ("challenge", "arguments", "expected"),
    [
        ("alert-report", (*LESSON, 0.90), {"alerts": 1, "precision": 1, "recall": 0.5}),
        ("alert-report", (*LESSON, 0.70), {"alerts": 3, "precision": 2 / 3, "recall": 1}),
        ("alert-report", ([0.6, 0.4, 0.9], [0, 1, 1], 0.5), {"alerts": 2, "precision": 0.5, "recall": 0.5}),
        ("average-precision", LESSON, 5 / 6),
        ("average-precision", ([0.5] * 100, [1] * 25 + [0] * 75), 0.25),
        ("expected-precision", (0.8, 0.1, 0.01), 8 / 107),
    ],
)
def test_known_values(challenge, arguments, expected):
    assert reference(challenge)(*arguments) == close(expected)


@pytest.mark.parametrize("name", TRACK)
def test_challenge_is_complete(name):
    challenge = load_challenge(CHALLENGES / name)
    assert challenge.config.order == TRACK.index(name) + 1
    assert challenge.has_inputs
    assert len(challenge.accepted) >= 2
    assert len(challenge.mistakes) >= 6
    assert all(challenge.explanation(mistake) for mistake in challenge.mistakes)
