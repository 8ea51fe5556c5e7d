"""Reads an LMS course's members and columns, so that grades reach those who have clicked no link."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection, select, update

from grader.course.database import Database
from grader.course.folder import Course
from grader.course.lti import contexts, people
from grader.course.lti.contexts import LmsCourse
from grader.course.lti.people import Accounts, Membership, NotAdmitted
from grader.course.tables import lti_scores
from grader.lti import claims
from grader.lti.calls import CallFailed
from grader.lti.platform import Platform
from grader.lti.services import LineItem, Services

_EVERY_SECONDS = 60 * 60
_MOST_REMARKS = 10


def read(
    database: Database, course: Course, services: Services, context: LmsCourse, platform: Platform
) -> CallFailed | None:
    """Records what could be read, and what could not. Returns a failure that may pass."""
    began, members, items = time.time(), None, None
    failures: list[CallFailed] = []
    try:
        members = services.members(platform, context.members_url) if context.members_url else None
    except CallFailed as failure:
        failures.append(failure)
    try:
        items = services.line_items(platform, context.columns_url) if context.columns_url else None
    except CallFailed as failure:
        failures.append(failure)
    passing = next((failure for failure in failures if not failure.lasting), None)
    with database.writing() as connection:
        for now in contexts.find(connection, id=context.id, connected=True):
            remarks = list(dict.fromkeys(f"It could not all be read. {failure}" for failure in failures))
            # A course has a teacher at least, so an empty list is the LMS's mistake.
            remarks += _take_members(connection, course, now, members, began) if members else []
            if items is not None:
                _take_columns(connection, context, items)
            done = not passing and now.next_read == context.next_read
            if done:
                # What the LMS refused may have been mended there since.
                refused = update(lti_scores).filter_by(context=context.id, state="refused")
                connection.execute(refused, {"state": "unsure"})
            next_read = began + _EVERY_SECONDS if done else now.next_read
            contexts.change(
                connection, context, fault="\n".join(remarks[:_MOST_REMARKS]), next_read=next_read
            )
    return passing


def _take_members(
    connection: Connection,
    course: Course,
    context: LmsCourse,
    listed: Sequence[claims.ClassMember],
    began: float,
) -> list[str]:
    """Enrols the listed students, and removes members who have left. Only a launch gives a staff role."""
    active = {user.id: user for user in listed if user.is_active and user.role}
    known, remarks = people.members(connection, context.id), []
    for member in known.values():
        user = active.get(member.account)
        if user and user.role == member.role:
            if not member.listed:
                people.put(connection, context.id, member._replace(listed=True))
        # A launch since the list was asked for knows better.
        elif member.launched < began and (member.listed or member.role == "student"):
            people.remove(connection, context.id, [member])
    accounts, known = Accounts(connection, course, context.issuer), people.members(connection, context.id)
    # Until the LMS course is known to be ours, it gets no grade of a student who did not come from it.
    for user in active.values() if context.settled else ():
        if user.role == "student" and user.id not in known:
            try:
                people.put(
                    connection, context.id, Membership(user.id, "student", accounts.student(user).id, 0, True)
                )
            except NotAdmitted as reason:
                remarks.append(f"{user.name or user.id} is left out. {reason}")
    return remarks


def _take_columns(connection: Connection, context: LmsCourse, items: Sequence[LineItem]) -> None:
    known = contexts.columns(connection, context)
    for item in items:
        # A launch knows better: a link can be pointed at another challenge.
        if item.challenge and item.url not in known:
            contexts.set_column(connection, context, item.url, item.challenge)
    refused = select(lti_scores.c.url).filter_by(context=context.id, state="refused")
    for url in set(connection.scalars(refused)) - {item.url for item in items}:
        contexts.drop_column(connection, context, url)
