"""What the server holds for LTI, and its two kinds of job: reading class lists and sending grades."""

import time
from functools import cached_property
from typing import NamedTuple

from grader.course.cache import Cache
from grader.course.grades import Grades
from grader.course.jobs.kind import JobKind, TryAgain
from grader.course.lti import class_list, contexts, passback, platforms
from grader.course.lti.contexts import LmsCourse
from grader.course.lti.final_scores import FinalScores
from grader.course.lti.passback import GradebookCell
from grader.formats.wording import count
from grader.lti.launch import Logins, Verifier
from grader.lti.platform import Platform
from grader.lti.services import Services
from grader.lti.signing import Signer
from grader.server.live_course import LiveCourse

_FAULTS_SHOWN = 10


class PassbackStatus(NamedTuple):
    """The cells of an LMS course's gradebook."""

    cells: list[GradebookCell]
    waiting: list[GradebookCell]
    failed: list[GradebookCell]


class LtiService:
    def __init__(self, grades: Grades, live: LiveCourse) -> None:
        self.logins = Logins()
        self.verifier = Verifier()
        self._database = grades.database
        self._live = live
        self._finals = FinalScores(grades)
        self._gradebooks: Cache[PassbackStatus] = Cache()

    @cached_property
    def signer(self) -> Signer:
        return Signer(platforms.tool_key(self._database))

    def kinds(self) -> list[JobKind]:
        """The two kinds of job, keyed by LMS course. One thread sends all grades, as Canvas throttles."""
        return [
            JobKind("read-class-list", self._lists_to_read, self._read_list, backoff=(2, 300)),
            JobKind("send-grades", self._gradebooks_behind, self._send_grades, backoff=(1, 30)),
        ]

    def gradebook(self, context: LmsCourse) -> PassbackStatus:
        course = self._live.course
        finals = {name: self._finals.of(course, version) for name, version in self._live.offered.items()}

        def read() -> PassbackStatus:
            with self._database.reading() as connection:
                cells = passback.cells(connection, context, finals)
            return PassbackStatus(
                cells, [c for c in cells if c.state == "waiting"], [c for c in cells if c.fault]
            )

        return self._gradebooks.get(str(context.id), (context.revision, finals), read)

    def problems(self) -> list[str]:
        """What could not be read or sent, or waits for an instructor, for the class page."""
        said = []
        for context, _ in self._served():
            _, waiting, failed = self.gradebook(context)
            if failed:
                unsent = {*waiting, *failed}
                faults = [
                    f"{cell.student}, {cell.challenge}: {cell.fault}" for cell in failed[:_FAULTS_SHOWN]
                ]
                heading = (
                    f"{count(len(unsent), 'grade')} could not be sent to {context.label}. Trying goes on."
                )
                said.append("\n".join([heading, *faults]))
            if not context.settled:
                said.append(
                    f"Students are signing in from {context.label}. "
                    "On the page LMS, connect it if it is yours, and disconnect it if not."
                )
            if context.fault:
                said.append(f"The class list of {context.label}:\n{context.fault}")
        return said

    def _lists_to_read(self) -> list[str]:
        return [str(context.id) for context, _ in self._served() if context.next_read <= time.time()]

    def _read_list(self, id: str) -> None:
        for context, platform in self._served():
            if str(context.id) == id:
                failure = class_list.read(self._database, self._live.course, self.services, context, platform)
                self._live.reload_stored()
                if failure:
                    raise TryAgain(f"The class list of {context.label} was not read. {failure}")

    def _gradebooks_behind(self) -> list[str]:
        return [str(context.id) for context, _ in self._served() if self.gradebook(context).waiting]

    def _send_grades(self, id: str) -> None:
        for context, platform in self._served():
            waiting = self.gradebook(context).waiting if str(context.id) == id else []
            if waiting and (
                failure := passback.send(self._database, self.services, context, platform, waiting)
            ):
                raise TryAgain(f"Grades were not sent to {context.label}. {failure}")

    @cached_property
    def services(self) -> Services:
        return Services(self.signer)

    def _served(self) -> list[tuple[LmsCourse, Platform]]:
        if not (course := self._live.course).platforms:
            return []
        with self._database.reading() as connection:
            return contexts.served(connection, course)
