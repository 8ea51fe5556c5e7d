"""Each upload's answers. They are stored with the upload, and found again when the challenge has changed."""

import json
from collections.abc import Sequence

from sqlalchemy import bindparam, delete, insert, select

from grader.course import records
from grader.course.database import Database
from grader.course.records import StoredUpload
from grader.course.tables import answers
from grader.course.versions import Version
from grader.errors import Rejected
from grader.results.answers import Work, answers_from_json, find_answers
from grader.submission.model import Submission

_DROP = delete(answers).where(*(column == bindparam(column.name) for column in answers.primary_key))


def answers_json(version: Version, work: Submission | Rejected, work_id: str) -> str:
    """An upload's answers, as they are stored."""
    if isinstance(work, Rejected):
        return "{}"
    return json.dumps(find_answers(version.challenge, version.blank.questions, work, work_id))


def works_of(database: Database, version: Version, uploads: Sequence[StoredUpload]) -> dict[str, Work]:
    """Each upload's answers, by receipt. It may write, so do not call it within a transaction."""
    if not uploads:
        return {}
    challenge, students = version.challenge, {record.student for record in uploads}
    query = select(answers.c.submission, answers.c.answers)
    query = query.filter_by(challenge=challenge.name, version=challenge.digest)
    new = []
    with database.reading() as connection:
        rows = connection.execute(query.filter_by(student=min(students)) if len(students) == 1 else query)
        stored: dict[str, str] = dict(rows.all())
        for record in (record for record in uploads if record.id not in stored):
            work = records.read_or_refuse(records.files_of(connection, record.id), challenge)
            stored[record.id] = answers_json(version, work, record.work)
            key = {"challenge": challenge.name, "student": record.student, "submission": record.id}
            new.append(key | {"version": challenge.digest, "answers": stored[record.id]})
    if new:
        with database.writing() as connection:
            connection.execute(_DROP, new)
            connection.execute(insert(answers), new)
    return {r.id: Work(r.work, answers_from_json(json.loads(stored[r.id]))) for r in uploads}
