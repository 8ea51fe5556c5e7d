"""Grades every attempt at a challenge again. It is safe while the server runs."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from sqlalchemy import bindparam, delete

from grader.batch.changes import Change, compare, describe, is_lower
from grader.course import queue, records
from grader.course.database import Database
from grader.course.folder import Course
from grader.course.library import Version
from grader.course.records import Record
from grader.course.standing import standings
from grader.course.tables import grades
from grader.formats.escaping import one_line
from grader.formats.wording import count, number
from grader.grading.engine import Grader
from grader.report import Report

_DROP_GRADE = delete(grades).where(grades.c.submission == bindparam("id"))


@dataclass
class Regraded:
    challenge: str
    attempts: int
    changes: list[Change] = field(default_factory=list)
    final_scores: dict[str, tuple[float | None, float | None]] = field(default_factory=dict)
    """Before and after, for each student whose grade moved."""
    failures: dict[str, str] = field(default_factory=dict)
    """Attempts that got no score this time and keep what they had, and why."""

    def text(self) -> str:
        lines = [f"{self.challenge}: {count(self.attempts, 'attempt')} graded again.", describe(self.changes)]
        if self.final_scores:
            lines.append(f"{count(len(self.final_scores), 'final grade')} moved:")
        for student, scores in self.final_scores.items():
            lines.append(f"  {student}: " + " -> ".join("none" if s is None else number(s) for s in scores))
        if self.failures:
            lines.append(f"{count(len(self.failures), 'attempt')} got no score, and stayed as before:")
        lines += [f"  {attempt}: {one_line(why)[:300]}" for attempt, why in self.failures.items()]
        return "\n".join(lines)


def regrade_challenge(
    database: Database, course: Course, version: Version, grader: Grader, dry_run: bool, never_lower: bool
) -> Regraded:
    challenge = version.challenge
    with database.reading() as connection:
        attempts = [record for record in records.find(connection, challenge=challenge.name) if record.digest]

    def grade(record: Record) -> Report:
        with database.reading() as connection:
            files = records.files_of(connection, record.id)
        return grader.grade(challenge, records.read_or_refuse(files, challenge), seed=record.seed)

    distinct = {(record.student, record.digest): record for record in attempts}
    threads = ThreadPoolExecutor(grader.pool.size)
    try:
        reports = dict(zip(distinct, threads.map(grade, distinct.values()), strict=True))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)

    result, rows = Regraded(challenge.name, len(attempts)), {}
    with database.reading() as connection:
        for record in attempts:
            new, label = reports[record.student, record.digest], f"{record.student} (receipt {record.id})"
            if new.status != "graded":
                result.failures[label] = new.error_detail or new.message or ""
                continue
            old = records.report_of(connection, record.id) if record.graded_as else None
            held = bool(old and never_lower and is_lower(old, new))
            if old and (change := compare(label, old, new, held=held)):
                result.changes.append(change)
            rows[record.id] = records.grade_row(challenge.digest, old if old and held else new)

    # All or nothing. A dry run makes the same changes, reads their effect, and takes them back.
    with database.writing() as connection:
        before = {s.student.id: s.score for s in standings(connection, course, version)}
        for submission, row in rows.items():
            queue.cancel(connection, submission)
            connection.execute(_DROP_GRADE, {"id": submission})
            records.add_grade(connection, submission, row)
        after = {s.student.id: s.score for s in standings(connection, course, version)}
        if dry_run:
            connection.rollback()
    result.final_scores = {id: (before[id], after[id]) for id in after if before[id] != after[id]}
    return result
