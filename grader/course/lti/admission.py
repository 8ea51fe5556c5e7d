"""Takes a verified launch into the course."""

import time
from typing import NamedTuple

from grader.course.access import Person
from grader.course.database import Database
from grader.course.folder import Course
from grader.course.lti import contexts, people
from grader.course.lti.contexts import Trust
from grader.course.lti.people import Accounts, Membership, NotAdmitted
from grader.lti.calls import CallFailed
from grader.lti.claims import Launch
from grader.lti.platform import Platform
from grader.lti.services import Services


class Admitted(NamedTuple):
    person: Person
    is_new: bool
    """Whether the roster may have changed."""


def admit(
    database: Database, course: Course, services: Services, platform: Platform, launch: Launch
) -> Admitted:
    """Records the launch, and gives who launched. Raises NotAdmitted, with words for that person."""
    if not (role := launch.role):
        raise NotAdmitted("You are not a student or a teacher in that LMS course.")
    with database.reading() as connection:
        decides = contexts.launch_decides(connection, platform, launch)
    trust = _trust(course, services, platform, launch) if decides else "nobody"
    with database.writing() as connection:
        context = contexts.of_launch(connection, platform, launch, trust)
    with database.writing() as connection:
        needs = {"connected": True} if role == "student" else {"connected": True, "settled": True}
        if not context or not contexts.find(connection, id=context.id, **needs):
            raise NotAdmitted(
                f"That LMS course (id {launch.context.id}) is not connected to this one yet. An instructor "
                "signs in here with their personal link, opens the page LMS, and presses Connect."
            )
        accounts = Accounts(connection, course, platform.issuer)
        person = accounts.student(launch) if role == "student" else accounts.staff(launch, role)
        before = people.members(connection, context.id, account=launch.id).get(launch.id)
        stayed = before if before and before.person == person else None
        if before and not stayed:
            people.remove(connection, context.id, [before])
        member = Membership(launch.id, role, person.id, time.time(), bool(stayed and stayed.listed))
        people.put(connection, context.id, member)
        if launch.kind == "LtiResourceLinkRequest" and launch.grades.lineitem and launch.challenge:
            contexts.set_column(connection, context, launch.grades.lineitem, launch.challenge)
        # Staff are signed out on leaving the class list only once they have been seen on it.
        contexts.change(connection, context, **{"next_read": time.time()} if person.may_mark else {})
    return Admitted(person, not stayed)


def _trust(course: Course, services: Services, platform: Platform, launch: Launch) -> Trust:
    """How far to trust an LMS course that nobody has named, going by its class list and roster.csv.

    Any course may have a tool that is installed for the whole site. With no evidence either way, a learner
    still gets in, since they see only their own work, and a teacher does not.
    """
    unknown: Trust = "learners" if launch.role == "student" else "nobody"
    ours = people.listed_by_email(course)
    if not ours or not (url := launch.roster.context_memberships_url):
        return unknown
    try:
        members = services.members(platform, url)
    except CallFailed:
        return "nobody"
    theirs = {people.lower_email(user.email) for user in members if user.role == "student" and user.email}
    shared, students = len(ours.keys() & theirs), len(set().union(*ours.values()))
    if 2 * shared >= max(students, len(theirs)):
        return "everyone"
    return unknown if 2 * shared >= min(students, len(theirs)) else "nobody"
