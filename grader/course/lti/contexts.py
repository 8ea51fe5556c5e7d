"""Stores the LMS courses that have launched, which LTI calls contexts. Only a connected one gets anything."""

import time
from typing import Literal, NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from grader.course import change_log
from grader.course.folder import Course
from grader.course.lti import people
from grader.course.tables import lti_columns, lti_contexts, lti_scores
from grader.lti.claims import Launch
from grader.lti.platform import Platform

Trust = Literal["nobody", "learners", "everyone"]
"""Whom an LMS course may sign in."""


class LmsCourse(NamedTuple):
    id: int
    issuer: str
    client_id: str
    deployment: str
    lms_id: str
    title: str
    asked_by: str
    """Who launched from it first."""
    members_url: str
    columns_url: str
    fault: str
    """What went wrong when its class list was last read."""
    connected: bool
    settled: bool
    """Whether it is known to be ours, or not ours. Until then, being connected admits only its learners."""
    next_read: float
    revision: int
    """Rises with each change to its members, columns or scores."""

    @property
    def label(self) -> str:
        return f"{self.title or 'a course'} ({self.lms_id} at {self.issuer})"

    def platform(self, course: Course) -> Platform | None:
        """Its LMS, or None if the settings no longer allow this LMS course."""
        found = course.platforms.get((self.issuer, self.client_id))
        allowed = found and found.has_deployment(self.deployment) and found.allows_context(self.lms_id)
        return found if allowed else None


def find(connection: Connection, **equal: object) -> list[LmsCourse]:
    query = select(*lti_contexts.c[LmsCourse._fields]).filter_by(**equal).order_by(lti_contexts.c.id)
    return [LmsCourse(*row) for row in connection.execute(query)]


def served(connection: Connection, course: Course) -> list[tuple[LmsCourse, Platform]]:
    return [(each, at) for each in find(connection, connected=True) if (at := each.platform(course))]


def launch_decides(connection: Connection, platform: Platform, launch: Launch) -> bool:
    """Whether this launch may connect its LMS course: nothing has said which is ours, and none came first."""
    for each in find(connection, issuer=platform.issuer, client_id=platform.client_id):
        is_its_own = (each.deployment, each.lms_id) == (launch.deployment, launch.context.id)
        if each.settled or (each.connected and (launch.role == "student" or not is_its_own)):
            return False
    return platform.context_ids is None


def of_launch(connection: Connection, platform: Platform, launch: Launch, trust: Trust) -> LmsCourse | None:
    """Notes the launch's LMS course, and connects it as far as `trust` goes. None if the settings bar it."""
    if not platform.allows_context(launch.context.id):
        return None
    key = {"issuer": platform.issuer, "client_id": platform.client_id}
    key |= {"deployment": launch.deployment, "lms_id": launch.context.id}
    if not find(connection, **key):
        asked_by = f"{launch.name} {launch.email}".strip() or f"user {launch.id}"
        row = {"asked_by": asked_by, "connected": False, "settled": False, "next_read": 0, "revision": 0}
        blank = dict.fromkeys(("title", "members_url", "columns_url", "fault"), "")
        connection.execute(insert(lti_contexts), key | row | blank)
    [known] = find(connection, **key)
    facts = {
        "title": launch.context.title or known.title,
        "members_url": launch.roster.context_memberships_url or known.members_url,
        "columns_url": launch.grades.lineitems or known.columns_url,
    }
    connection.execute(update(lti_contexts).filter_by(id=known.id), facts)
    [context] = find(connection, **key)
    if platform.context_ids:
        trust = "everyone"
    elif not launch_decides(connection, platform, launch):
        trust = "nobody"
    if trust == "everyone" and not (context.connected and context.settled):
        connect(connection, context, "first launch")
    elif trust == "learners" and not context.connected:
        change(connection, context, connected=True, next_read=time.time())
        change_log.add(connection, "first launch", f"Connected the LMS course {context.label} for learners.")
    return context


def connect(connection: Connection, context: LmsCourse, by: str) -> None:
    change(connection, context, connected=True, settled=True, next_read=time.time())
    change_log.add(connection, by, f"Connected the LMS course {context.label}.")


def disconnect(connection: Connection, context: LmsCourse, by: str) -> None:
    """Disconnects it: its staff are signed out, and those it enrolled leave the roster. Their work stays."""
    people.remove(connection, context.id, people.members(connection, context.id).values())
    for table in (lti_scores, lti_columns):
        connection.execute(delete(table).filter_by(context=context.id))
    change(connection, context, connected=False, settled=True, fault="")
    if context.connected:
        change_log.add(connection, by, f"Disconnected the LMS course {context.label}.")


def change(connection: Connection, context: LmsCourse, **values: object) -> None:
    revised = (
        update(lti_contexts).filter_by(id=context.id).values(revision=lti_contexts.c.revision + 1, **values)
    )
    connection.execute(revised)


def columns(connection: Connection, context: LmsCourse) -> dict[str, str]:
    """The challenge of each line item, by its address."""
    rows = connection.execute(select(lti_columns).filter_by(context=context.id).order_by(lti_columns.c.url))
    return {row.url: row.challenge for row in rows}


def set_column(connection: Connection, context: LmsCourse, url: str, challenge: str) -> None:
    connection.execute(delete(lti_columns).filter_by(context=context.id, url=url))
    connection.execute(insert(lti_columns), {"context": context.id, "url": url, "challenge": challenge})


def drop_column(connection: Connection, context: LmsCourse, url: str) -> None:
    for table in (lti_scores, lti_columns):
        connection.execute(delete(table).filter_by(context=context.id, url=url))
