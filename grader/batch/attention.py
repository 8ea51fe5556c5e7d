"""Why a student's result needs a look from a person."""

from collections.abc import Iterator
from enum import StrEnum

from grader.batch.folder import evidence_pages
from grader.batch.student_grader import Graded
from grader.formats import wording
from grader.results.rulings import name_cases

_DETAIL_LENGTH = 200
_LIMITS = {"time_limit", "memory_limit", "output_limit", "crashed"}


class ConcernKind(StrEnum):
    """A reason for a look, the most pressing first."""

    FAILED = "The grader failed, so there is no score"
    FAILED_AGAIN = "The grader failed, so the earlier grade stands"
    DISPUTED = "A case passed under plain pytest and not in isolation"
    CONTRADICTED = "A case earned less under plain pytest than in isolation"
    BAD_CREDIT = "A test gave `credit` something other than a share, so its case earns nothing"
    DISPUTE_DROPPED = "Newer work replaced a result whose disputed cases had no ruling"
    UNADJUSTED = "The adjustments do not fit the result that counts, and are left out"
    STALE = "The work changed after it was marked, so the grade is not final"
    OVERTAKEN = "Newer work earns at least what an adjustment gave, which no longer applies"
    REJECTED = "Nothing gradable was handed in"
    ABSENT = "Not in this download, so the earlier grade stands"
    OUTDATED = "Not graded again, and graded with an earlier version of the challenge or the runtime"
    HELD = "The earlier, higher grade stands"
    NOTHING_RAN = "No case could run"
    LIMIT = "Ran into a limit or crashed"
    UNRELEASED = "The marks are not released yet, so the grade is not final"
    WAITING = "A manual question has no points yet"


def concerns(graded: Graded) -> Iterator[tuple[ConcernKind, str]]:
    """A student's concerns, each with its detail, which may be empty."""
    report, record = graded.report, graded.record
    if failure := graded.failure or (report if report.status == "grader_error" else None):
        detail = _short(failure.error_detail or "")
        yield ConcernKind.FAILED if report.score is None else ConcernKind.FAILED_AGAIN, detail
    yield from _disagreements(graded)
    if faulty := [case for case in report.tests if case.bad_credit]:
        yield ConcernKind.BAD_CREDIT, name_cases(faulty)
    if record.reviewed.left_out:
        yield ConcernKind.UNADJUSTED, record.reviewed.left_out
    for concern, marks in (
        (ConcernKind.STALE, record.stale.open),
        (ConcernKind.OVERTAKEN, record.stale.overtaken),
    ):
        if marks:
            yield concern, f"{', '.join(map(str, marks))}; the work is now {record.to_mark.work}"
    if report.status == "rejected":
        yield ConcernKind.REJECTED, _short(report.message or "")
    if graded.task.absent:
        yield ConcernKind.ABSENT, ""
    if graded.outdated and (graded.task.skipped or graded.task.absent):
        yield ConcernKind.OUTDATED, ""
    if record.counting is record.kept:
        yield ConcernKind.HELD, ""
    verdicts = {case.verdict for case in report.tests}
    misnamed = not verdicts & {"passed", "partial"} and any(
        problem.kind == "missing_name" for problem in report.problems
    )
    if misnamed or (report.problems and verdicts == {"not_run"}):
        yield ConcernKind.NOTHING_RAN, _short(report.problems[0].message)
    if limits := [words for verdict, words in wording.VERDICTS.items() if verdict in verdicts & _LIMITS]:
        yield ConcernKind.LIMIT, ", ".join(limits)
    if record.stale.unreleased:
        yield ConcernKind.UNRELEASED, ""
    elif waiting := record.reviewed.unmarked:
        yield ConcernKind.WAITING, ", ".join(waiting)


def _disagreements(graded: Graded) -> Iterator[tuple[ConcernKind, str]]:
    record, settled = graded.record, graded.task.history.settled
    pages = " and ".join(evidence_pages(record))
    if cases := record.reviewed.disputed:
        yield ConcernKind.DISPUTED, f"{name_cases(cases)}; both runs are in {pages}"
    if cases := record.reviewed.contradicted:
        yield ConcernKind.CONTRADICTED, f"{name_cases(cases)}; both runs are in {pages}"
    still_here = {result.code_digest for result in record.results}
    for result in settled.results if settled else ():
        if result.code_digest not in still_here and (before := record.review(result)).disputed:
            most = wording.points(before.potential * result.report.max_score, result.report.max_score)
            yield ConcernKind.DISPUTE_DROPPED, f"{name_cases(before.disputed)}; it could have earned {most}"


def _short(text: str) -> str:
    line = text.strip().partition("\n")[0]
    return line if len(line) <= _DETAIL_LENGTH else f"{line[:_DETAIL_LENGTH]}..."
