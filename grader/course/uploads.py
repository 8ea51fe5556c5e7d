"""Stores an upload and queues its job. The receipt exists only once both are committed together."""

from collections.abc import Mapping
from secrets import token_hex
from typing import Literal, NamedTuple

import msgpack
from sqlalchemy import Connection, insert

from grader.course import queue, records
from grader.course.answers import answers_json
from grader.course.database import Database
from grader.course.records import StoredUpload
from grader.course.tables import answers, submissions
from grader.course.terms import Terms, format_time
from grader.course.versions import Version
from grader.errors import Rejected
from grader.formats.wording import count
from grader.results.work_ids import upload_id

_ADD, _ADD_ANSWERS = insert(submissions), insert(answers)


class NotAllowed(Exception):
    def __init__(self, code: Literal["closed", "no_attempts_left"], message: str) -> None:
        super().__init__(message)
        self.code = code


class Stored(NamedTuple):
    id: str
    repeat: bool
    """The student has handed this code in before."""


def seed_for(database: Database, student: str, challenge: str) -> int:
    """The student's seed for the challenge. It has 52 bits, which any reader of JSON keeps exact."""
    return int(database.sign("seed", student, challenge)[:13], 16)


def store_upload(
    database: Database,
    version: Version,
    student: str,
    terms: Terms,
    files: Mapping[str, bytes],
    received: float,
) -> Stored:
    challenge = version.challenge
    if terms.closes and terms.phase(received) == "closed":
        raise NotAllowed("closed", f"{challenge.name} closed on {format_time(terms.local(terms.closes))}.")
    work = records.read_or_refuse(files, challenge)
    new = token_hex(8)
    row = {
        "id": new,
        "challenge": challenge.name,
        "student": student,
        "received": received,
        "since": received,
        "seed": seed_for(database, student, challenge.name),
    }
    if isinstance(work, Rejected):
        grade = records.grade_rows(challenge.digest, version.blank.with_changes(message=str(work)))
        with database.writing() as connection:
            connection.execute(_ADD, row | {"digest": None, "files": msgpack.packb({})})
            records.add_grade(connection, new, grade)
            records.bump_revision(connection, challenge.name)
        return Stored(new, repeat=False)

    work_id = upload_id(files, work.digest)
    row |= {"digest": work.digest, "work": work_id, "files": msgpack.packb(files)}
    # Found now, while the upload is parsed, so that a marker does not wait for the whole class's.
    found = {"challenge": challenge.name, "student": student, "submission": new}
    found |= {"version": challenge.digest, "answers": answers_json(version, work, work_id)}
    with database.writing() as connection:
        earlier = [r for r in records.find(connection, student=student, challenge=challenge.name) if r.digest]
        same = [record for record in earlier if record.digest == work.digest and record.is_attempt]
        if not same and terms.attempts and len(records.attempt_numbers(earlier)) >= terms.attempts:
            limit = count(terms.attempts, "attempt")
            raise NotAllowed("no_attempts_left", f"You have used the {limit} allowed for {challenge.name}.")
        twin = same[-1] if same and (same[-1].status == "queued" or version.graded(same[-1])) else None
        if earlier and (earlier[-1].digest, earlier[-1].work) == (work.digest, work_id):
            if twin is earlier[-1]:
                return Stored(earlier[-1].id, repeat=True)
            # Sent again after a grader error or a fix to the challenge: that makes it no later.
            row["since"] = min(earlier[-1].since, received)
        # Known code needs a row of its own if its text or plots changed, or if it is now the last again.
        connection.execute(_ADD, row)
        connection.execute(_ADD_ANSWERS, found)
        records.bump_revision(connection, challenge.name)
        if twin and twin.status == "graded":
            _copy_grade(connection, twin, new, challenge.digest)
        else:
            queue.add(connection, new, student, queue.Stage.SCORE)
    return Stored(new, repeat=bool(same))


def _copy_grade(connection: Connection, twin: StoredUpload, new: str, version: str) -> None:
    """Gives repeated code its earlier grade, so that code which answers at random gets no free try."""
    records.add_grade(connection, new, records.grade_rows(version, *records.reports_of(connection, twin.id)))
    if twin.has_job:
        queue.add(connection, new, twin.student, queue.Stage.EXPLAIN)
