"""Points that a person gives or corrects, kept in a file so that they outlive a regrade."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from fractions import Fraction
from pathlib import Path

from grader.errors import InputError
from grader.lms.sheets import Row, fold, read_sheet
from grader.report import Adjustment, Question, Report


def read_adjustments(
    path: Path, students: Iterable[str], questions: Mapping[str, float] | None = None
) -> dict[str, list[Adjustment]]:
    """Each student's rows of `student,question,points,reason`.

    Given `questions`, each one's maximum, it finds by line and before grading what `apply` would refuse.
    """
    known: dict[str, list[str]] = {}
    for student in students:
        known.setdefault(fold(student), []).append(student)
    adjustments: dict[str, list[Adjustment]] = {}
    lines: dict[tuple[str, str], int] = {}
    for row in read_sheet(path, ["student", "question", "points"]).rows:
        student, adjustment = _student(row, known), _adjustment(row)
        if adjustment.question:
            first = lines.setdefault((student, fold(adjustment.question)), row.line)
            if first != row.line:
                raise row.error(f"line {first} already sets {adjustment.question} for {student}. Keep one.")
        if questions is not None:
            try:
                adjustment = _checked(adjustment, questions)
            except InputError as error:
                raise row.error(str(error)) from None
        adjustments.setdefault(student, []).append(adjustment)
    return adjustments


def apply(report: Report, adjustments: Sequence[Adjustment]) -> Report:
    """`report` is as the grader made it. A row with a question sets its points; one without moves the total.

    A grader error stays without a score. A rejected submission starts from 0. No total falls below 0.
    """
    if not adjustments or report.status == "grader_error":
        return report
    maxima = {question.name: question.max_score for question in report.questions}
    adjustments = [_checked(adjustment, maxima) for adjustment in adjustments]
    if report.adjustments == adjustments:
        return report
    if report.adjustments:
        raise ValueError("This report is already adjusted. Start from the one that the grader made.")
    given = {change.question: change.points for change in adjustments if change.question}
    moves = [change.points for change in adjustments if not change.question]
    if any(abs(points) > report.max_score for points in moves):
        raise InputError(f"An adjustment of the total is larger than its maximum of {report.max_score:g}.")
    replaced = [question.score or 0 for question in report.questions if question.name in given]
    total = sum(map(exact, [report.score or 0, *given.values(), *moves])) - sum(map(exact, replaced))
    return report.with_changes(
        status="graded",
        score=float(max(total, Fraction(0))),
        questions=[_with_points(question, given) for question in report.questions],
        adjustments=adjustments,
    )


def apply_if_they_fit(report: Report, adjustments: Sequence[Adjustment]) -> Report:
    """They were checked against today's questions, which an older report may lack. See `are_left_out`."""
    try:
        return apply(report, adjustments)
    except InputError:
        return report


def are_left_out(report: Report, adjustments: Sequence[Adjustment]) -> bool:
    return bool(adjustments) and not report.adjustments and report.status != "grader_error"


def check_fit(blank: Report, adjustments: Mapping[str, Sequence[Adjustment]], source: str) -> None:
    """Tries each student's on `blank`, a report that has today's questions and maximum."""
    for student, given in adjustments.items():
        try:
            apply(blank, given)
        except InputError as error:
            raise InputError(f"{source}, for {student}: {error}") from None


def exact(points: float) -> Fraction:
    """A score is the float nearest to a simple fraction, such as 1/10 or 10/3: this is that fraction."""
    return Fraction(points).limit_denominator(10**7)


def _student(row: Row, known: Mapping[str, list[str]]) -> str:
    name = row["student"]
    alike = known.get(fold(name), [])
    if name in alike or len(alike) == 1:
        return name if name in alike else alike[0]
    close = alike or [known[key][0] for key in get_close_matches(fold(name), known, n=1)]
    advice = f"Did you mean {' or '.join(close)}?" if close else "Use a name from the grades' student column."
    raise row.error(f"there is no student {name!r}. {advice}")


def _adjustment(row: Row) -> Adjustment:
    points, reason = row.number("points"), row["reason"]
    if row.sheet.delimiter == "," and reason.isdecimal() and row["points"].lstrip("+-").isdecimal():
        whole = row["points"]
        raise row.error(f"{whole},{reason} may be one number. Write {whole}.{reason}, or a reason in words.")
    return Adjustment(question=row["question"] or None, points=float(points), reason=reason)


def _checked(adjustment: Adjustment, maxima: Mapping[str, float]) -> Adjustment:
    """The adjustment under the challenge's own spelling of its question."""
    if not adjustment.question:
        return adjustment
    name = _question(adjustment.question, maxima)
    if not 0 <= adjustment.points <= maxima[name]:
        raise InputError(
            f"{name} takes from 0 to its maximum of {maxima[name]:g} points, not {adjustment.points:g}. "
            "To add to the total or take from it, leave the question empty."
        )
    return adjustment.model_copy(update={"question": name})


def _question(name: str, names: Collection[str]) -> str:
    matches = [name] if name in names else [other for other in names if fold(other) == fold(name)]
    if len(matches) != 1:
        advice = f"Use one of {', '.join(names)}, or leave" if names else "This challenge has none: leave"
        raise InputError(f"There is no question {name!r}. {advice} it empty to adjust the total.")
    return matches[0]


def _with_points(question: Question, given: Mapping[str, float]) -> Question:
    unset = None if question.manual else 0.0
    score = given.get(question.name, unset if question.score is None else question.score)
    return question.model_copy(update={"score": score})
