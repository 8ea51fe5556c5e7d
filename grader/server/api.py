"""The JSON API."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from grader.client.messages import Account, Assignment, Failure, Receipt
from grader.course import records
from grader.course.access import Person
from grader.course.attention import Concern
from grader.course.course_grade import in_full
from grader.course.grade_sheet import GradeRow, GradeSheet, grade_sheet
from grader.report import Model, Report
from grader.results.rulings import Decision
from grader.server.auth import TokenHolder, require_staff, service_of
from grader.server.downloads import download
from grader.server.forms import files_in, read_form
from grader.server.middleware import received_at
from grader.server.refusal import Refusal, not_found, shown_to_instructor
from grader.server.service import Until

_MEANINGS = {
    400: "The request cannot be read.",
    401: "The token is missing or not valid.",
    403: "Not for your role.",
    404: "It does not exist, has not opened, or is not yours.",
    409: "It conflicts with the course's rules or state: see `error`.",
    413: "The upload is too large.",
    422: "A parameter is not valid.",
    429: "Too many uploads. See `Retry-After`.",
}
_FILES = {"type": "array", "minItems": 1, "items": {"type": "string", "format": "binary"}}
_FORM = {"type": "object", "required": ["files"], "properties": {"files": _FILES}}
_UPLOAD = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}}


def _failures(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Failure, "description": _MEANINGS[status]} for status in statuses}


router = APIRouter(prefix="/api/v1", responses=_failures(401, 404, 422))


@router.get("/me")
def me(request: Request, person: TokenHolder) -> Account:
    return service_of(request).account(person)


@router.get("/challenges")
def challenges(request: Request, person: TokenHolder) -> list[Assignment]:
    service = service_of(request)
    return [service.assignment(person, version) for version in service.versions(person).values()]


@router.get("/challenges/{name}")
def challenge(request: Request, person: TokenHolder, name: str) -> Assignment:
    service = service_of(request)
    return service.assignment(person, service.version(person, name))


@router.get(
    "/challenges/{name}/handout",
    response_class=Response,
    responses={200: {"content": {"application/zip": {}}}},
)
def handout(request: Request, person: TokenHolder, name: str) -> Response:
    """A zip of the work folder: prompt, starter, public tests and data."""
    return download(f"{name}.zip", service_of(request).version(person, name).handout)


@router.post(
    "/challenges/{name}/submissions",
    status_code=202,
    responses=_failures(400, 403, 409, 413, 429),
    openapi_extra=_UPLOAD,
)
async def submit(request: Request, person: TokenHolder, name: str) -> Receipt:
    """Hands in .py files, a notebook or a zip. The receipt is sent once the upload is on disk."""
    service = service_of(request)
    version = service.version(person, name)
    service.may_upload(person)
    # Read here and not as a parameter, which FastAPI would parse before it checks the token.
    async with read_form(request) as form:
        files = await files_in(form)
    if not files:
        raise Refusal(400, "bad_request", "Send a multipart form with your files in the field `files`.")
    return await run_in_threadpool(service.submit, person, version, files, received_at(request))


@router.get("/challenges/{name}/submissions")
def submissions(request: Request, person: TokenHolder, name: str) -> list[Receipt]:
    """Your own receipts, newest first, without their reports."""
    service = service_of(request)
    service.version(person, name)
    return service.receipts(person, service.history(person, name))


@router.get("/submissions/{id}")
async def submission(
    request: Request,
    person: TokenHolder,
    id: str,
    wait: Annotated[float, Query(ge=0, le=60, description="Seconds to wait for `until`.")] = 0,
    until: Until = "score",
) -> Receipt:
    return await service_of(request).wait_for_receipt(person, id, until, wait)


@router.get("/submissions/{id}/instructor-report", responses=_failures(403))
def instructor_report(request: Request, person: TokenHolder, id: str) -> Report:
    """For staff: the report with everything about hidden cases."""
    require_staff(person)
    service = service_of(request)
    record = service.record(person, id)
    if record.status == "queued":
        raise not_found("report on this submission yet")
    with service.database.reading() as connection:
        reports = records.reports_of(connection, id)
    return in_full(record, reports, service.decisions(record.challenge, record.student)).automatic


class Ruled(Model):
    rulings: int = Field(description="How many were recorded.")


@router.post("/submissions/{id}/rulings", responses=_failures(403, 409))
def rule(
    request: Request,
    person: TokenHolder,
    id: str,
    case: Annotated[str, Query(description="A disputed case's id, its test function, or `all`.")],
    decision: Decision,
    everyone: Annotated[bool, Query(description="Also where it waits for a ruling in other work.")] = False,
) -> Ruled:
    """For staff: accepts or refuses a disputed case."""
    require_staff(person)
    return Ruled(rulings=service_of(request).rule(person, id, case, decision, everyone))


@router.get("/grades", responses=_failures(403, 409))
def grades(request: Request, person: TokenHolder) -> list[GradeRow]:
    """For staff: a row for each student and challenge."""
    return _grade_sheet(request, person).rows


@router.get("/attention", responses=_failures(403, 409))
def attention(request: Request, person: TokenHolder) -> list[Concern]:
    """For staff: every disagreement of the two runs, and each adjustment that needs a look."""
    return _grade_sheet(request, person).concerns


def _grade_sheet(request: Request, person: Person) -> GradeSheet:
    require_staff(person)
    service = service_of(request)
    with shown_to_instructor():
        return grade_sheet(service.grades, service.live.course, service.live.offered.values())
