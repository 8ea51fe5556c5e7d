"""A course's grades as rows: for the CSV file, the API and an LMS's gradebook."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import Field
from sqlalchemy import select

from grader.course import records
from grader.course.database import Database
from grader.course.folder import Course
from grader.course.library import Version
from grader.course.standing import Standing, standings
from grader.course.tables import submissions
from grader.formats.wording import count
from grader.lms.gradebook import Grade, Missing, read_gradebook
from grader.lms.sheets import format_csv
from grader.report import Model


class GradeRow(Model):
    student: str
    name: str
    challenge: str
    status: Literal["graded", "missing", "rejected", "queued", "grader_error", "unmarked"] = Field(
        description="With `queued`, `grader_error` or `unmarked` the score is not final."
    )
    raw_score: float | None
    penalty: float | None
    score: float | None
    max_score: float
    days_late: int
    attempts: int
    received: datetime | None
    receipt: str | None
    outdated: bool = Field(description="Some attempt was graded against an earlier version of the challenge.")

    def for_gradebook(self, email: str) -> Grade:
        if self.status in ("queued", "grader_error"):
            return Grade(self.student, "grader_error", None, self.max_score, email=email)
        status: Literal["rejected", "graded"] = "rejected" if self.score is None else "graded"
        return Grade(self.student, status, self.score, self.max_score, self.status == "unmarked", email=email)


def grade_rows(database: Database, course: Course, versions: Iterable[Version]) -> list[GradeRow]:
    with database.reading() as connection:
        rows = [_row(s, version) for version in versions for s in standings(connection, course, version)]
    return sorted(rows, key=lambda row: row.student)


def to_csv(rows: Iterable[GradeRow]) -> str:
    columns = [name for name in GradeRow.model_fields if name != "outdated"]
    cells = (row.model_dump(mode="json") for row in rows)
    return format_csv(columns, ([row[name] for name in columns] for row in cells))


def fill_gradebook(
    course: Course, path: Path, column: str | None, missing: Missing, rows: Iterable[GradeRow]
) -> tuple[bytes, list[str]]:
    """The filled copy, and remarks on it."""
    grades = [row.for_gradebook(course.roster[row.student].email) for row in rows if row.status != "missing"]
    filled = read_gradebook(path, column).fill(grades, missing)
    return filled.content, [
        f"Filled in {count(filled.written, 'grade')}.",
        *(f"{student} has no row of their own in the gradebook." for student in filled.not_in_gradebook),
        *(f"{student} was left as it was: {why}." for student, why in filled.left_alone.items()),
        *filled.notes,
    ]


def off_the_roster(database: Database, course: Course) -> list[str]:
    """A spreadsheet that turns 007 into 7 would otherwise lose a student's grades in silence."""
    with database.reading() as connection:
        students = set(connection.scalars(select(submissions.c.student).distinct()))
    return [
        f"{id} handed in work but is not in the roster." for id in sorted(students - course.roster.keys())
    ]


def cautions(rows: Sequence[GradeRow]) -> list[str]:
    """Why these grades may not be final."""
    counts = {
        "waiting for a submission in the queue": sum(row.status == "queued" for row in rows),
        "held up by a grader error; run `grader course regrade`": sum(
            r.status == "grader_error" for r in rows
        ),
        "waiting for a manual question's points, or for a regrade that fits the adjustments": sum(
            row.status == "unmarked" for row in rows
        ),
        "from an earlier version of the challenge; see `grader course regrade`": sum(
            r.outdated for r in rows
        ),
    }
    return [f"{count(n, 'grade')} {'is' if n == 1 else 'are'} {why}." for why, n in counts.items() if n]


def _row(standing: Standing, version: Version) -> GradeRow:
    record, report, status = standing.record, standing.report, standing.status
    waiting = report and any(question.score is None for question in report.questions)
    if (waiting and status == "graded") or (standing.unadjusted and not standing.undecided):
        status = "unmarked"
    graded_on = {attempt.version for attempt in standing.history if attempt.status == "graded"}
    return GradeRow.model_validate(
        {
            "student": standing.student.id,
            "name": standing.student.name,
            "challenge": version.challenge.name,
            "status": status,
            "raw_score": standing.raw_score,
            "penalty": standing.penalty,
            "score": standing.score,
            "max_score": (report if report and report.status == "graded" else version.blank).max_score,
            "days_late": standing.days_late,
            "attempts": len(records.attempt_numbers(standing.history)),
            "received": record and standing.terms.local(record.since).replace(microsecond=0),
            "receipt": record and record.id,
            "outdated": bool(graded_on - {version.challenge.digest}),
        }
    )
