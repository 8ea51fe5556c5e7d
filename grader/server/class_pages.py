"""The instructor's pages. They reload themselves when their stamp changes."""

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import PlainTextResponse
from sqlalchemy import func, select

from grader.course.grade_sheet import cautions, grade_rows, to_csv
from grader.course.standing import standings
from grader.course.tables import grades, jobs
from grader.errors import InputError
from grader.formats.class_page import class_body
from grader.formats.class_summary import ClassSummary
from grader.server.downloads import download
from grader.server.office import Office
from grader.server.refusal import shown_to_instructor
from grader.server.rendering import page
from grader.server.visitors import SignedIn, office_of, require_instructor


def _instructors_only(person: SignedIn) -> None:
    require_instructor(person)


router = APIRouter(prefix="/class", include_in_schema=False, dependencies=[Depends(_instructors_only)])


@router.get("")
def overview(request: Request, person: SignedIn) -> Response:
    office = office_of(request)
    stamp, course = _stamp(office), office.live.course
    problems = list(office.live.problems.copy().values())
    tallies = []
    for version in office.live.offered.values():
        try:
            rows = grade_rows(office.database, course, [version])
        except InputError as error:
            problems.append(str(error))
            rows = []
        handed_in = sum(row.attempts > 0 for row in rows)
        tallies.append((office.assignment(person, version), handed_in, cautions(rows)))
    return page(request, "overview", stamp=stamp, problems=problems, tallies=tallies, size=len(course.roster))


@router.get("/stamp")
def stamp(request: Request) -> Response:
    return PlainTextResponse(_stamp(office_of(request)))


@router.get("/grades.csv")
def grade_sheet(request: Request) -> Response:
    office = office_of(request)
    with shown_to_instructor():
        rows = grade_rows(office.database, office.live.course, office.live.offered.values())
    return download("grades.csv", to_csv(rows).encode("utf-8-sig"), "text/csv")


@router.get("/challenges/{name}")
def results(request: Request, person: SignedIn, name: str) -> Response:
    office = office_of(request)
    stamp, version = _stamp(office), office.version(person, name)
    summary, waiting, missing = ClassSummary(title=version.challenge.title), [], []
    with shown_to_instructor(), office.database.reading() as connection:
        everyone = standings(connection, office.live.course, version)
    for standing in everyone:
        student, record = standing.student, standing.record
        if standing.status == "queued":
            waiting.append(student)
        if standing.report:
            links = {"report": f"/submissions/{record.id}"} if record else None
            summary.add(
                standing.report, student.id, name=student.name, late=standing.days_late > 0, links=links
            )
        elif not standing.history:
            missing.append(student)
    return page(
        request,
        "results",
        stamp=stamp,
        version=version,
        body=class_body(summary),
        waiting=waiting,
        missing=missing,
    )


def _stamp(office: Office) -> str:
    with office.database.reading() as connection:
        latest = connection.scalar(select(func.max(grades.c.recorded)))
        waiting = connection.scalar(select(func.count()).select_from(jobs))
    versions = [version.challenge.digest for version in office.live.offered.values()]
    facts = (latest, waiting, len(office.live.course.roster), versions, office.live.problems.copy())
    return office.database.sign("stamp", repr(facts))[:16]
