"""From a student's attempts to one grade: which counts, what a person adjusted, what lateness costs."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from sqlalchemy import Connection

from grader.course import records
from grader.course.folder import Course
from grader.course.library import Version
from grader.course.records import Record
from grader.course.roster import Student
from grader.course.terms import Terms
from grader.lms import adjustments
from grader.lms.adjustments import exact
from grader.report import Adjustment, Report


@dataclass(frozen=True)
class Standing:
    student: Student
    terms: Terms
    history: Sequence[Record]
    record: Record | None
    """The attempt that counts; failing that, the upload that says why there is none."""
    report: Report | None
    """With its adjustments."""
    unadjusted: bool = False
    """They name a question that was added after this attempt was graded."""

    @property
    def status(self) -> str:
        if self.undecided:
            return self.undecided[-1].status
        return self.report.status if self.report else "missing"

    @property
    def undecided(self) -> list[Record]:
        """Uploads without a score yet that could change the grade. While there are any, it is not final."""
        scored = self.record if self.record and self.record.status == "graded" else None
        unscored = [record for record in self.history if record.status in ("queued", "grader_error")]
        if scored is None:
            return unscored
        if self.terms.rules.counts == "last":
            return [r for r in unscored if r.received > scored.received and r.digest != scored.digest]
        return [
            record
            for record in unscored
            if _kept(record, self.terms) > _share(scored, self.terms)
            and (record.digest, record.since) != (scored.digest, scored.since)
        ]

    @property
    def raw_score(self) -> float | None:
        return self.report.score if self.report else None

    @property
    def days_late(self) -> int:
        return self.terms.days_late(self.record.since) if self.record and self.record.digest else 0

    @property
    def penalty(self) -> float | None:
        return None if self.raw_score is None else float(exact(self.raw_score) * (1 - self._kept))

    @property
    def score(self) -> float | None:
        return None if self.raw_score is None else float(exact(self.raw_score) * self._kept)

    @property
    def _kept(self) -> Fraction:
        return _kept(self.record, self.terms) if self.record and self.record.digest else Fraction(1)


def counting(history: Sequence[Record], terms: Terms) -> Record | None:
    """`best` is after the late penalty; of equals, the earliest."""
    graded = [record for record in history if record.status == "graded"]
    if not graded:
        return None
    return graded[-1] if terms.rules.counts == "last" else max(graded, key=lambda r: _share(r, terms))


def standing_of(
    connection: Connection,
    course: Course,
    version: Version,
    student: Student,
    history: Sequence[Record],
    given: Sequence[Adjustment],
) -> Standing:
    terms = course.terms(version.challenge.name, student.id)
    finished = [record for record in history if record.status != "queued"]
    errors = [record for record in finished if record.status == "grader_error"]
    record = counting(history, terms) or next(reversed(errors or finished), None)
    report = records.report_of(connection, record.id) if record else version.blank if given else None
    if report is None:
        return Standing(student, terms, history, record, None)
    report = adjustments.apply_if_they_fit(report, given)
    return Standing(student, terms, history, record, report, adjustments.are_left_out(report, given))


def standings(connection: Connection, course: Course, version: Version) -> list[Standing]:
    """One for each student in the roster."""
    histories: dict[str, list[Record]] = {}
    for record in records.find(connection, challenge=version.challenge.name):
        histories.setdefault(record.student, []).append(record)
    given = read_adjustments(course, version)
    return [
        standing_of(connection, course, version, student, histories.get(id, []), given.get(id, []))
        for id, student in course.roster.items()
    ]


def read_adjustments(course: Course, version: Version) -> dict[str, list[Adjustment]]:
    path = course.folder / "adjustments" / f"{version.challenge.name}.csv"
    questions = {question.name: question.max_score for question in version.blank.questions}
    given = adjustments.read_adjustments(path, course.roster, questions) if path.exists() else {}
    adjustments.check_fit(version.blank, given, str(path))
    return given


def _kept(record: Record, terms: Terms) -> Fraction:
    return 1 - terms.late_percent(record.since) / 100


def _share(record: Record, terms: Terms) -> Fraction:
    """Of the maximum, as a fix to the challenge may have changed that between two attempts."""
    earned = exact(record.score or 0) / exact(record.max_score) if record.max_score else Fraction(1)
    return earned * _kept(record, terms)
