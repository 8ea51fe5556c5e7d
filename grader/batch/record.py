"""What a batch knows of one student: their results, what people decided, and so their grade."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

from grader.lms.downloads import Entry
from grader.report import Report
from grader.results.adjustments import Mark, Stale
from grader.results.answers import Answer, Work
from grader.results.counting import higher
from grader.results.markbook import Markbook
from grader.results.review import Decisions, Reviewed
from grader.results.work_ids import NO_WORK
from grader.submission.model import Submission


@dataclass(frozen=True)
class Result:
    stamp: str
    """Equal for two results only if grading again, in the same runtime, would change nothing."""
    report: Report
    """As the grader made it, without rulings or adjustments."""
    code: Submission | None = field(compare=False)
    work: str
    """A folder of format 1 knew work only by `code_digest`."""
    answers: Mapping[str, Answer] = field(default_factory=dict)

    @property
    def code_digest(self) -> str:
        return code_digest(self.report)


@dataclass(frozen=True)
class StudentResults:
    entry: Entry
    result: Result
    """The newest."""
    given: Decisions
    """By files and options."""
    book: Markbook = field(compare=False)
    kept: Result | None = None
    """An earlier one that `--never-lower` held on to."""

    @property
    def results(self) -> list[Result]:
        return [self.result, self.kept] if self.kept else [self.result]

    @property
    def works(self) -> list[Work]:
        return [Work(result.work, result.answers) for result in self.results]

    @cached_property
    def decisions(self) -> Decisions:
        return self.book.decisions(self.entry.student, self.works, self.result.report, self.given)

    @cached_property
    def reviewed(self) -> Reviewed:
        return higher(self.review(self.kept), self._newest) if self.kept else self._newest

    @cached_property
    def counting(self) -> Result:
        return max(self.results, key=lambda result: self.review(result).share) if self.kept else self.result

    @cached_property
    def to_mark(self) -> Result:
        """The one that counts, or newer work that would count were it not for the adjustments of that one."""
        if self.counting is self.result:
            return self.result
        return max(self.results, key=lambda result: self.review(result).automatic_share)

    @cached_property
    def stale(self) -> Stale:
        return self.decisions.stale({r.work: self.review(r) for r in (self.counting, self.to_mark)})

    def review(self, result: Result) -> Reviewed:
        return self._newest if result is self.result else self._apply_decisions(result)

    @cached_property
    def _newest(self) -> Reviewed:
        return self._apply_decisions(self.result)

    def _apply_decisions(self, result: Result) -> Reviewed:
        return self.decisions.review(result.report, result.work, result.code_digest)

    def renaming(self, old: str, new: str) -> Self:
        """A copy in which the work id `old` is replaced by `new`."""
        result, kept = (
            r and replace(r, work=new) if r and r.work == old else r for r in (self.result, self.kept)
        )
        given = self.given._replace(marks=renamed(self.given.marks, old, new))
        return replace(self, result=result or self.result, kept=kept, given=given)


class History(NamedTuple):
    settled: StudentResults | None
    pending: StudentResults | None

    @property
    def latest(self) -> StudentResults | None:
        return self.pending or self.settled


def renamed(marks: Sequence[Mark], old: str, new: str) -> tuple[Mark, ...]:
    return tuple(mark._replace(work=new) if mark.work == old else mark for mark in marks)


def code_digest(report: Report) -> str:
    return (report.provenance and report.provenance.submission_digest) or NO_WORK
