"""One student in one run: whether to grade them again, and which result then counts."""

import hashlib
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, replace

from grader import __version__
from grader.batch.changes import Change, compare, is_lower
from grader.batch.options import Options
from grader.batch.store import History, Record, Result
from grader.challenge.model import Challenge
from grader.errors import InputError, Rejected
from grader.grading.engine import Grader
from grader.lms.adjustments import apply_if_they_fit
from grader.lms.downloads import Entry
from grader.report import NOT_YOUR_FAULT, Adjustment, Report
from grader.submission.model import Submission


@dataclass(frozen=True)
class Task:
    entry: Entry
    history: History
    adjustments: Sequence[Adjustment]
    absent: bool = False
    """Graded before, but not in this download."""
    skipped: bool = False
    """Left out by `--only`."""


@dataclass(frozen=True)
class Marked:
    task: Task
    record: Record
    report: Report
    """The one that counts, with its adjustments."""
    graded_now: bool
    failure: Report | None
    """This run's grader error, whether or not an earlier grade stands in its place."""
    change: Change | None


class Marker:
    """Safe to share between threads. It writes nothing."""

    def __init__(self, grader: Grader, challenge: Challenge, options: Options) -> None:
        self.threads = 2 * grader.pool.size
        """Enough that a submission is always read and waiting when a sandbox comes free."""
        self._grader = grader
        self._challenge = challenge
        self._options = options
        self._max_score = grader.scheme(challenge).max_score
        # A score from `unsafe` could be faked, so it must not pass for one from a sandbox.
        confined = grader.pool.backend != "unsafe"
        self._setting = (__version__, challenge.digest, options.seed, options.counterexamples, confined)

    def mark(self, task: Task) -> Marked:
        latest = task.history.latest
        if latest and (task.absent or task.skipped):
            return _marked(task, replace(latest, adjustments=task.adjustments), False, None)
        result, graded_now = self._result(task)
        failure = result.report if result.report.status == "grader_error" else None
        record = Record(task.entry, result, task.adjustments)
        earlier = task.history.settled or latest
        if failure and latest and latest.result.report.status == "graded":
            record = replace(latest, adjustments=task.adjustments)
        elif earlier and self._options.never_lower and not failure:
            reports = (apply_if_they_fit(one.report, task.adjustments) for one in (earlier.result, result))
            if is_lower(*reports):
                record = replace(record, result=earlier.result, lower=result)
        return _marked(task, record, graded_now, failure)

    def _result(self, task: Task) -> tuple[Result, bool]:
        """The result of today's tests, and whether it took grading."""
        try:
            handed_in = self._load(task.entry)
            stamp = self._stamp(handed_in)
            if not self._options.only and (known := _known(task.history, stamp)):
                return known, False
            report = self._grader.grade(
                self._challenge,
                handed_in,
                seed=self._options.seed,
                counterexample=self._options.counterexamples,
            )
            return Result(stamp, report, handed_in if isinstance(handed_in, Submission) else None), True
        except InputError as error:
            return self._failed(str(error)), True
        except Exception as error:
            # A bug of ours that one submission brings out must not cost the rest of the class their grades.
            return self._failed(f"{error!r}\n{traceback.format_exc()}"), True

    def _load(self, entry: Entry) -> Submission | Rejected:
        try:
            return entry.load(self._challenge.modules, self._challenge.starter)
        except Rejected as reason:
            return reason

    def _stamp(self, handed_in: Submission | Rejected) -> str:
        if isinstance(handed_in, Rejected):
            work: object = str(handed_in)
        else:
            work = (handed_in.digest, sorted(handed_in.original_names.items()), handed_in.notes)
        return hashlib.sha256(ascii((self._setting, work)).encode()).hexdigest()

    def _failed(self, detail: str) -> Result:
        report = Report(
            challenge=self._challenge.name,
            title=self._challenge.title,
            status="grader_error",
            score=None,
            max_score=self._max_score,
            message=NOT_YOUR_FAULT,
            error_detail=detail,
        )
        return Result("", report, None)


def _known(history: History, stamp: str) -> Result | None:
    records = filter(None, (history.pending, history.settled))
    results = (result for record in records for result in (record.result, record.lower) if result)
    return next((r for r in results if r.stamp == stamp and r.report.status != "grader_error"), None)


def _marked(task: Task, record: Record, graded_now: bool, failure: Report | None) -> Marked:
    report = apply_if_they_fit(record.result.report, record.adjustments)
    change = None
    if settled := task.history.settled:
        student, before = task.entry.student, apply_if_they_fit(settled.result.report, settled.adjustments)
        change = compare(student, before, report)
        if not change and record.lower and record.lower != settled.lower:
            change = compare(
                student, before, apply_if_they_fit(record.lower.report, record.adjustments), held=True
            )
    return Marked(task, record, report, graded_now, failure, change)
