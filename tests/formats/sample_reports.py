"""Reports built by hand, for the tests of every format."""

from grader.formats.class_summary import ClassSummary
from grader.report import (
    NOT_YOUR_FAULT,
    Adjustment,
    Case,
    Counterexample,
    Diagnosis,
    Evidence,
    Frame,
    PlainRun,
    Problem,
    Provenance,
    Question,
    Report,
)
from grader.submission.model import Submission

SOURCE = '''\
"""Which alerts deserve an inspection?

A pump is flagged when its score is high.
"""

import numpy as np


def alert_report(scores, labels, threshold):
    scores = np.asarray(scores, dtype=float)
    labels = np.asarray(labels)
    if scores.shape != labels.shape:
        raise ValueError("scores and labels differ in length")

    flagged = scores > threshold  # the pumps to inspect
    alerts = int(flagged.sum())
    hits = int((flagged & (labels == 1)).sum())
    precision = hits / alerts
    return {"alerts": alerts, "precision": precision, "recall": hits / max(labels.sum(), 1)}
'''
SUBMISSION = Submission({"solution.py": SOURCE.encode()})
DIVISION = Frame(file="solution.py", line=18, function="alert_report", code="precision = hits / alerts")
SECRET = "held-out-4711"


def case(title, verdict="passed", *, hidden=False, number=1, **fields):
    name = f"test_{'hidden' if hidden else 'public'}.py::test_{'_'.join(title.lower().split()[:3])}"
    defaults = {"id": f"{name}#{number}", "node_id": f"{name}[{number}]", "max_score": 1}
    score = 1 if verdict == "passed" else 0
    return Case(title=title, verdict=verdict, hidden=hidden, score=score, **defaults | fields)


def report(tests=(), **fields):
    defaults = {
        "challenge": "alert-report",
        "title": "Which alerts deserve an inspection?",
        "status": "graded",
        "score": sum(test.score for test in tests),
        "max_score": sum(test.max_score for test in tests),
        "sandbox": "docker",
    }
    return Report(tests=list(tests), **defaults | fields)


def division_error(title, number=1):
    evidence = Evidence(
        call=f"alert_report([0.1], [0], 0.{number}5)", traceback=[DIVISION], output="hits 0\n"
    )
    message = "ZeroDivisionError: division by zero"
    return case(title, "error", number=number, message=message, evidence=evidence, question="edges")


def typical():
    """Twenty cases, with a bit of everything."""
    wrong = Evidence(
        call="alert_report([0.9, 0.5, 0.2], [1, 1, 0], 0.5)",
        expected="{'alerts': 2, 'precision': 1.0, 'recall': 1.0}",
        actual="{'alerts': 1, 'precision': 1.0, 'recall': 0.5}",
        difference="At ['alerts']: expected 2, got 1.",
        check="assert alert_report(scores, labels, 0.5) == expected",
    )
    tied = {
        "hidden": True,
        "question": "counts",
        "hint": "Which pumps does a score equal to the threshold include?",
        "message": f"assert 1 == {SECRET}",
        "summary": "The answer was not the expected one.",
        "evidence": Evidence(call=f"alert_report('{SECRET}')", expected="2", actual="1"),
    }
    tests = [
        case("The lesson's figures", question="counts"),
        case("A score at the threshold", "failed", evidence=wrong, question="counts"),
        division_error("No alerts"),
        division_error("Empty input"),
        *(case("Tied scores enter together", "failed", number=n, **tied) for n in range(3)),
        case("A large fleet", "time_limit", hidden=True, summary="It used over 2 seconds.", question="edges"),
        *(case("Random fleets", hidden=True, number=n, question="counts") for n in range(8)),
        *(case("Bad values are refused", hidden=True, number=n, question="edges") for n in range(4)),
    ]
    explanation = "A score equal to the threshold should raise an alert. Check how you compare the two."
    return report(
        tests,
        diagnosis=[Diagnosis(mistake="strict_threshold", explanation=explanation)],
        counterexample=Counterexample(
            call="alert_report([0.0, 1.0], [0, 0], 0.0)", expected="{'alerts': 2}", actual="{'alerts': 1}"
        ),
        questions=[
            Question(name="counts", score=9, max_score=13),
            Question(name="edges", score=4, max_score=7),
        ],
        notes=["Your file was renamed to solution.py."],
        provenance=Provenance(
            challenge_digest="c0ffee12", submission_digest="5eed5eed", seed=7, versions={"python": "3.11.7"}
        ),
    )


def syntax_error():
    frame = Frame(file="solution.py", line=9, code="def alert_report(scores, labels, threshold)")
    problem = Problem(kind="syntax", message="SyntaxError: expected ':'", traceback=[frame])
    return report([case(f"Case {n}", "not_run") for n in range(20)], problems=[problem])


def grader_error():
    fields = {"error_kind": "sandbox", "error_detail": f"lost the engine at {SECRET}"}
    return report(status="grader_error", score=None, max_score=20, message=NOT_YOUR_FAULT, **fields)


def rejected():
    return report(status="rejected", score=None, max_score=20, message="The zip holds no Python file.")


def saying(text):
    """A report with `text` in every field that holds free text."""
    frames = [Frame(file=text, line=1, function=text, code=text)]
    values = {"call": text, "expected": text, "actual": text, "traceback": frames}
    evidence = Evidence(difference=text, check=text, output=text, **values)
    fields = {"message": text, "hint": text, "evidence": evidence, "question": text, "behaviour": text}
    return report(
        [
            case(text, "failed", **fields),
            case(text, "error", hidden=True, summary=text, **fields),
            case(text),
            case(text, "failed", number=2, disputed=True, **fields),
            case(
                text,
                "failed",
                number=3,
                message=text,
                plain=PlainRun(verdict="error", message=text, evidence=evidence),
            ),
        ],
        challenge=text,
        title=text,
        message=text + ".",
        sandbox=text,
        notes=[text],
        problems=[Problem(kind="import", message=text, traceback=frames)],
        diagnosis=[Diagnosis(mistake=text, explanation=text)],
        counterexample=Counterexample(**values),
        questions=[Question(name=text, score=1, max_score=3)],
        adjustments=[Adjustment(question=text, points=1, reason=text)],
        error_detail=text,
    )


def failing_alike(behaviour):
    evidence = Evidence(call="alert_report([], [], 0.5)", expected="{'alerts': 0}", actual="None")
    tests = [
        test.model_copy(
            update={"verdict": "passed", "score": 1, "evidence": None, "hint": None, "message": None}
        )
        for test in typical().tests
    ]
    if behaviour:
        tests[3] = case("Empty input", "failed", evidence=evidence, behaviour=behaviour)
    return report(tests)


def class_of(size):
    """In each ten: four right, two with a known mistake, two alike, one syntax error, one unscored."""
    right, known, alike = failing_alike(None), typical(), failing_alike("none")
    broken = right.with_changes(
        score=0,
        problems=syntax_error().problems,
        tests=[test.model_copy(update={"verdict": "not_run", "score": 0}) for test in right.tests],
    )
    reports = [right] * 4 + [known] * 2 + [alike] * 2 + [broken]
    reports = [*reports, rejected(), *reports, grader_error()]
    summary = ClassSummary()
    for n in range(size):
        student = f"s{n:04}"
        links = {"Report": f"reports/{student}.html", "Feedback": f"feedback/{student}.html"}
        summary.add(reports[n % 20], student, name=f"Student {n}", late=n % 25 == 3, links=links)
    return summary


def disputed_case(title="Halves a number", *, hidden=True, **fields):
    evidence = Evidence(call=f"half({SECRET if hidden else 3})", expected="1.5", actual="<Anything>")
    defaults = {
        "mode": "checked",
        "disputed": True,
        "plain": PlainRun(verdict="passed"),
        "message": "assert <Anything> == 1.5",
        "summary": "Your code gave a wrong answer.",
        "evidence": evidence,
    }
    return case(title, fields.pop("verdict", "failed"), hidden=hidden, **defaults | fields)


def under_review():
    """One case of each kind: disputed, passed only in isolation, plainly failed, and in_process."""
    plain = PlainRun(
        verdict="failed", message="The file was left open.", evidence=Evidence(check="assert log.closed")
    )
    tests = [
        case("Whole numbers", mode="exact"),
        case("Extends the class", mode="in_process"),
        disputed_case(),
        case(
            "Closes its file",
            "failed",
            hidden=True,
            mode="checked",
            plain=plain,
            summary="Your code gave a wrong answer.",
        ),
        case("Reads the clock", "failed", mode="unchecked", message="assert 0 == 1"),
    ]
    return report(tests, under_review=True)
