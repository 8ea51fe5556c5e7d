"""The instructor's page for the course's LMSs: registering one, connecting its courses, and what was sent."""

import time
from collections import defaultdict

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from grader.course.lti import contexts, people, platforms
from grader.errors import InputError
from grader.server.auth import Instructor, require_instructor, service_of
from grader.server.forms import Fields
from grader.server.refusal import message_of
from grader.server.rendering import page

router = APIRouter(prefix="/class/lms", include_in_schema=False, dependencies=[Depends(require_instructor)])


@router.get("")
def overview(request: Request) -> Response:
    return _lms_page(request)


@router.post("/link")
def registration_link(request: Request, person: Instructor, fields: Fields) -> Response:
    service, addresses = service_of(request), fields.get("addresses", "").split()
    try:
        return _lms_page(
            request, link=platforms.invite(service.database, service.live.course, addresses, person.label)
        )
    except InputError as error:
        return _lms_page(request, message_of(error))


@router.post("/remove")
def remove_platform(request: Request, person: Instructor, fields: Fields) -> Response:
    service = service_of(request)
    for platform in service.live.course.stored.platforms:
        if platform.key == (fields.get("issuer"), fields.get("client_id")):
            platforms.remove(service.database, *platform.key, person.label)
    return _changed(request)


@router.post("/course")
def change_course(request: Request, person: Instructor, fields: Fields) -> Response:
    with service_of(request).database.writing() as connection:
        for context in (each for each in contexts.find(connection) if str(each.id) == fields.get("id")):
            if "disconnect" in fields:
                contexts.disconnect(connection, context, person.label)
            elif "connect" in fields:
                contexts.connect(connection, context, person.label)
            elif context.connected:
                contexts.change(connection, context, next_read=time.time())
    return _changed(request)


@router.post("/unlink")
def unlink(request: Request, person: Instructor, fields: Fields) -> Response:
    try:
        with service_of(request).database.writing() as connection:
            people.unlink(connection, fields.get("student", "").strip(), person.label)
    except InputError as error:
        return _lms_page(request, message_of(error))
    return _changed(request)


def _changed(request: Request) -> Response:
    service_of(request).live.reload_stored()
    return RedirectResponse("/class/lms", 303)


def _lms_page(request: Request, error: str = "", link: str = "") -> Response:
    service = service_of(request)
    course = service.live.course
    with service.database.reading() as connection:
        known = [
            context for context in contexts.find(connection) if context.connected or context.platform(course)
        ]
        students = {c.id: people.members(connection, c.id, role="student").values() for c in known}
        linked = {c.id: set(contexts.columns(connection, c).values()) for c in known}
    in_lms = {member.holder for members in students.values() for member in members}
    by_state = defaultdict(list)
    for context in known:
        for cell in service.lti.gradebook(context).cells:
            by_state[context.id, cell.challenge, cell.state].append(cell.student)
    return page(
        request,
        "lms",
        422 if error else 200,
        course=course,
        contexts=known,
        students=students,
        linked=linked,
        challenges=list(service.live.offered),
        by_state=by_state,
        unmatched=[id for id in course.listed if id not in in_lms] if in_lms else [],
        problems=service.lti.problems(),
        error=error,
        link=link,
    )
