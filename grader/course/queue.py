"""The grading queue. It lives in the database, so it survives whatever the submissions survive.

A job is held under a lease that its holder keeps renewing. When the holder dies the lease runs out and the
job is taken again. A result is recorded only under the lease in force, so a late one is dropped.
"""

import time
from collections.abc import Collection
from dataclasses import dataclass
from enum import IntEnum
from secrets import token_hex

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from grader.course import records
from grader.course.database import Database
from grader.course.tables import jobs, published, reports, submissions
from grader.report import Report

LEASE_SECONDS = 10


class Stage(IntEnum):
    """Every score comes before any explanation."""

    SCORE = 0
    EXPLAIN = 1


@dataclass(frozen=True)
class Job:
    submission: str
    student: str
    challenge: str
    version: str
    seed: int
    digest: str
    stage: Stage
    tries: int
    lease: str
    started: float


_others = jobs.alias()
# A student with a job in hand waits for it, and so never occupies two sandboxes.
_NEXT = (
    select(
        jobs,
        submissions.c.challenge,
        submissions.c.seed,
        submissions.c.digest,
        published.c.digest.label("version"),
    )
    .select_from(jobs.join(submissions).join(published, published.c.challenge == submissions.c.challenge))
    .where(
        jobs.c.stage <= bindparam("last_stage"),
        jobs.c.student.not_in(select(_others.c.student).where(_others.c.held_until > bindparam("now"))),
    )
    .order_by(jobs.c.stage, jobs.c.turn)
    .limit(1)
)
_ADD = insert(jobs)
_CHANGE = update(jobs).where(jobs.c.submission == bindparam("id"))
_CHANGE_HELD = update(jobs).where(jobs.c.lease == bindparam("held"))
_END_HELD = delete(jobs).where(jobs.c.lease == bindparam("held"))
_SEND_BACK = update(jobs).where(jobs.c.student == bindparam("whose"))
_CHANGE_REPORT = update(reports).where(reports.c.submission == bindparam("id"))
_END = delete(jobs).where(jobs.c.submission == bindparam("id"))
_TWINS = (
    select(jobs.c.submission)
    .join(submissions)
    .where(
        jobs.c.stage == int(Stage.SCORE),
        jobs.c.student == bindparam("student"),
        *(submissions.c[name] == bindparam(name) for name in ("challenge", "digest")),
    )
)
_STAGES = select(jobs.c.submission, jobs.c.stage)


def add(connection: Connection, submission: str, student: str, stage: Stage) -> None:
    row = {"submission": submission, "student": student, "stage": int(stage), "turn": time.time()}
    connection.execute(_ADD, row | {"tries": 0, "held_until": 0})


def cancel(connection: Connection, submission: str) -> None:
    connection.execute(_END, {"id": submission})


class Queue:
    def __init__(self, database: Database) -> None:
        self._database = database

    def has_work(self, last_stage: Stage = Stage.EXPLAIN) -> bool:
        with self._database.reading() as connection:
            asked = {"last_stage": int(last_stage), "now": time.time()}
            return connection.execute(_NEXT, asked).first() is not None

    def claim(self, holder: str, last_stage: Stage = Stage.EXPLAIN) -> Job | None:
        with self._database.writing() as connection:
            now = time.time()
            row = connection.execute(_NEXT, {"last_stage": int(last_stage), "now": now}).first()
            if row is None:
                return None
            lease, tries = f"{holder}:{token_hex(8)}", row.tries + 1
            held = {"lease": lease, "held_until": now + LEASE_SECONDS, "tries": tries}
            connection.execute(_CHANGE, {"id": row.submission} | held)
        work = (row.submission, row.student, row.challenge, row.version, row.seed, row.digest)
        return Job(*work, Stage(row.stage), tries, lease, now)

    def renew(self, leases: Collection[str]) -> None:
        with self._database.writing() as connection:
            until = time.time() + LEASE_SECONDS
            connection.execute(update(jobs).where(jobs.c.lease.in_(leases)), {"held_until": until})

    def finish(self, job: Job, report: Report | None, *, explain: bool = False) -> bool:
        """False if the job has since gone to another. An explanation may end without a report."""
        row = records.grade_rows(job.version, report) if report else None
        with self._database.writing() as connection:
            if not connection.execute(_END_HELD, {"held": job.lease}).rowcount:
                return False
            if row and job.stage == Stage.SCORE:
                # Copies of this code that are still waiting are the same attempt, and share its grade.
                same = {"student": job.student, "challenge": job.challenge, "digest": job.digest}
                twins = connection.scalars(_TWINS, same).all()
                for twin in twins:
                    cancel(connection, twin)
                for submission in (job.submission, *twins):
                    records.add_grade(connection, submission, row)
                    if explain:
                        add(connection, submission, job.student, Stage.EXPLAIN)
            elif row:
                connection.execute(_CHANGE_REPORT, {"id": job.submission, "report": row.report["report"]})
            records.revise(connection, job.challenge)
            # The student's other jobs go to the back, and further back by the time that this one took.
            now = time.time()
            connection.execute(_SEND_BACK, {"whose": job.student, "turn": now + (now - job.started)})
        return True

    def postpone(self, job: Job, seconds: float) -> None:
        with self._database.writing() as connection:
            later = {"lease": None, "held_until": time.time() + seconds}
            connection.execute(_CHANGE_HELD, {"held": job.lease} | later)

    def release(self, holder: str) -> None:
        """Frees at once the jobs of a holder that is known to have stopped."""
        with self._database.writing() as connection:
            held = jobs.c.lease.startswith(f"{holder}:", autoescape=True)
            connection.execute(update(jobs).where(held), {"lease": None, "held_until": 0})

    def stages(self) -> dict[str, int]:
        with self._database.reading() as connection:
            return {row.submission: row.stage for row in connection.execute(_STAGES)}
