"""What was handed in, and what it scored."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import msgpack
from sqlalchemy import Connection, Select, bindparam, insert, select

from grader.challenge.model import Challenge
from grader.course.tables import grades, jobs, submissions
from grader.errors import Rejected
from grader.formats import render
from grader.report import Report, Status
from grader.submission.model import Submission
from grader.submission.reader import read_upload

_REPORT = select(grades.c.report).where(grades.c.submission == bindparam("id"))
_FILES = select(submissions.c.files).where(submissions.c.id == bindparam("id"))
_ADD_GRADE = insert(grades)


@dataclass(frozen=True, slots=True)
class Record:
    """One upload, without its files and its report."""

    id: str
    challenge: str
    student: str
    received: float
    since: float
    """What lateness goes by: when this code was first received, with no other code in between."""
    digest: str | None
    seed: int
    version: str | None
    graded_as: Status | None
    score: float | None
    max_score: float | None
    has_job: bool

    @property
    def status(self) -> Status | Literal["queued"]:
        return self.graded_as or "queued"

    @property
    def is_attempt(self) -> bool:
        return self.status in ("queued", "graded")


def attempt_numbers(records: Iterable[Record]) -> dict[str | None, int]:
    """By digest, for one student and challenge: the same code is the same attempt."""
    digests = dict.fromkeys(record.digest for record in records if record.is_attempt)
    return {digest: number for number, digest in enumerate(digests, 1)}


def find(connection: Connection, **equal: str) -> list[Record]:
    """Oldest first. Give any of `id`, `student` and `challenge`."""
    return [Record(*row) for row in connection.execute(_records(*equal), equal)]


def report_of(connection: Connection, submission: str) -> Report:
    return Report.model_validate_json(connection.execute(_REPORT, {"id": submission}).scalar_one())


def files_of(connection: Connection, submission: str) -> dict[str, bytes]:
    """As they were uploaded."""
    files: dict[str, bytes] = msgpack.unpackb(connection.execute(_FILES, {"id": submission}).scalar_one())
    return files


def read_or_refuse(files: Mapping[str, bytes], challenge: Challenge) -> Submission | Rejected:
    try:
        return read_upload(files, challenge.modules, challenge.starter)
    except Rejected as reason:
        return reason


def grade_row(version: str, report: Report) -> dict[str, Any]:
    """Made outside the transaction, to keep that short."""
    return {
        "version": version,
        "status": report.status,
        "score": report.score,
        "max_score": report.max_score,
        "recorded": time.time(),
        "report": render("json", report),
    }


def add_grade(connection: Connection, submission: str, row: Mapping[str, Any]) -> None:
    connection.execute(_ADD_GRADE, {**row, "submission": submission})


@cache
def _records(*names: str) -> Select[*tuple[Any, ...]]:
    """Building a statement costs more than running it, so each is built once."""
    return (
        select(
            *submissions.c["id", "challenge", "student", "received", "since", "digest", "seed"],
            *grades.c["version", "status", "score", "max_score"],
            jobs.c.submission.is_not(None),
        )
        .select_from(submissions.outerjoin(grades).outerjoin(jobs))
        .where(*(submissions.c[name] == bindparam(name) for name in names))
        .order_by(submissions.c.received, submissions.c.id)
    )
