"""Why a student's result needs a look from a person."""

from collections.abc import Iterator
from enum import StrEnum

from grader.batch.marking import Marked
from grader.formats import wording
from grader.lms.adjustments import are_left_out

_DETAIL_LENGTH = 200
_LIMITS = {"time_limit", "memory_limit", "output_limit", "crashed"}


class Concern(StrEnum):
    """The most pressing first."""

    FAILED = "The grader failed, so there is no score"
    FAILED_AGAIN = "The grader failed, so the earlier grade stands"
    UNADJUSTED = "The adjustments do not fit the earlier grade that stands, and are left out"
    REJECTED = "Nothing gradable was handed in"
    ABSENT = "Not in this download, so the earlier grade stands"
    OUTDATED = "Left out by --only, and graded with an earlier version of the challenge"
    HELD = "The earlier, higher grade stands"
    NOTHING_RAN = "No case could run"
    LIMIT = "Ran into a limit or crashed"
    WAITING = "A manual question has no points yet"


def concerns(marked: Marked, challenge_digest: str) -> Iterator[tuple[Concern, str]]:
    """Each with its detail, which may be empty."""
    report, record = marked.report, marked.record
    if failure := marked.failure or (report if report.status == "grader_error" else None):
        detail = _short(failure.error_detail or "")
        yield Concern.FAILED if report.score is None else Concern.FAILED_AGAIN, detail
    if are_left_out(report, record.adjustments):
        yield Concern.UNADJUSTED, ""
    if report.status == "rejected":
        yield Concern.REJECTED, _short(report.message or "")
    if marked.task.absent:
        yield Concern.ABSENT, ""
    newest = (record.lower or record.result).report.provenance
    if marked.task.skipped and newest and newest.challenge_digest != challenge_digest:
        yield Concern.OUTDATED, ""
    if record.lower:
        yield Concern.HELD, ""
    verdicts = {case.verdict for case in report.tests}
    misnamed = "passed" not in verdicts and any(problem.kind == "missing_name" for problem in report.problems)
    if misnamed or (report.problems and verdicts == {"not_run"}):
        yield Concern.NOTHING_RAN, _short(report.problems[0].message)
    if limits := [words for verdict, words in wording.VERDICTS.items() if verdict in verdicts & _LIMITS]:
        yield Concern.LIMIT, ", ".join(limits)
    if report.score is not None and (waiting := [q.name for q in report.questions if q.score is None]):
        yield Concern.WAITING, ", ".join(waiting)


def _short(text: str) -> str:
    line = text.strip().partition("\n")[0]
    return line if len(line) <= _DETAIL_LENGTH else f"{line[:_DETAIL_LENGTH]}..."
