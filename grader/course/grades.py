"""Reads students' standings from the database and the adjustments files."""

from sqlalchemy import Connection

from grader.course import records, rulings
from grader.course.adjustments import Adjustments, load_adjustments, path_of
from grader.course.cache import Cache, file_stamp
from grader.course.database import Database
from grader.course.folder import Course
from grader.course.library import Version
from grader.course.roster import Student
from grader.course.standing import Standing, standing_of
from grader.results.review import Decisions


class Grades:
    """Reads an adjustments file again only when it has changed. Threads may share one."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._adjustments: Cache[Adjustments] = Cache()

    def adjustments(self, course: Course, version: Version) -> Adjustments:
        """It may write to the database, so do not call it within a transaction."""
        name = version.challenge.name
        inputs = (file_stamp(path_of(course, name)), course.roster, version.challenge.digest)
        return self._adjustments.get(name, inputs, lambda: load_adjustments(self.database, course, version))

    def of_student(self, course: Course, version: Version, id: str) -> Standing:
        """They need not be on the roster any more."""
        name, given = version.challenge.name, self.adjustments(course, version)
        with self.database.reading() as connection:
            history = records.find(connection, student=id, challenge=name)
            ruled = rulings.find(connection, name, id) if history else {}
        decisions = Decisions(given.rows.marks.get(id, ()), ruled.get(id, ()))
        student = course.roster.get(id) or Student(id)
        return standing_of(
            student, course.terms(name, id), history, decisions, version.blank, given.fault(id)
        )

    def of_class(self, course: Course, version: Version) -> list[Standing]:
        given = self.adjustments(course, version)
        with self.database.reading() as connection:
            return standings(connection, course, version, given)


def standings(connection: Connection, course: Course, version: Version, given: Adjustments) -> list[Standing]:
    """One for each student in the roster."""
    name = version.challenge.name
    histories, ruled = records.histories(connection, name), rulings.find(connection, name)
    usual = course.terms(name)
    return [
        standing_of(
            student,
            course.terms(name, id) if course.is_extended(name, id) else usual,
            histories.get(id, ()),
            Decisions(given.rows.marks.get(id, ()), ruled.get(id, ())),
            version.blank,
            given.fault(id),
        )
        for id, student in course.roster.items()
    ]
