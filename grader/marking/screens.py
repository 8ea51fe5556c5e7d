"""Answers each request of the marking page: does what it asks, and renders what is to be seen next."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from statistics import fmean
from typing import Any, NamedTuple

from markupsafe import Markup

from grader.errors import InputError
from grader.formats import pages, wording
from grader.formats.listing import Listing, not_listed
from grader.formats.notebook_html import NotebookHtml
from grader.formats.outline import outline
from grader.marking import requests
from grader.marking.actions import changes
from grader.marking.classwork import ClassWork, MarkableAttempt
from grader.marking.groups import AnswerRow, Answers
from grader.marking.outputs import NotebookRuns
from grader.marking.requests import ScreenRequest
from grader.report import Frame, Question
from grader.results.answers import tested_part
from grader.results.markbook import Change, Conflict, markable, signed
from grader.results.review import Decisions, review
from grader.submission.model import Submission

_BUSY_SECONDS = 120
_EVIDENCE = ("disagreed", "first", "public", "hidden")


class Forbidden(InputError):
    pass


class Marker(NamedTuple):
    name: str
    may_release: bool = True


class Screens:
    """Serves the marking page of one challenge. Threads may share one."""

    def __init__(self, work: ClassWork) -> None:
        self._work = work
        self._outputs = NotebookRuns()
        self._sorted: tuple[Sequence[MarkableAttempt], list[tuple[str, MarkableAttempt]]] = [], []
        self._on_screen: dict[str, tuple[str, str, float]] = {}

    def respond(self, marker: Marker, request: ScreenRequest) -> dict[str, Any]:
        """Performs a request, and gives the next screen.

        `main` and `panel` are HTML, `place` is for the next request, and `undo` takes this one back. Raises
        InputError, having changed nothing.
        """
        self._work.book.refresh()
        undo = self._perform(marker, request) if request.action else []
        if request.question is None:
            return {"main": self._overview(marker, request.section), "panel": "", "place": {}, "undo": undo}
        question = self._question(request.question)
        answers, at = Answers(self._attempts(request.section), question, self._work.book), request.at
        if request.move or at not in answers.rows:
            now = time.monotonic()
            busy = [
                key
                for who, (name, key, since) in self._on_screen.copy().items()
                if who != marker.name and name == question.name and now - since < _BUSY_SECONDS
            ]
            at = answers.move(at, request.move or "wanted", request.wanted, busy)
        place: dict[str, Any] = {"question": question.name, "wanted": request.wanted, "at": at}
        values = {"question": question, "wanted": request.wanted, "answers": answers}
        if at is None:
            panel = self._panel(question, answers, None, [], request)
            return {"main": _render("finished", **values), "panel": panel, "place": place, "undo": undo}
        self._on_screen[marker.name] = question.name, at, time.monotonic()
        row, members = answers.rows[at], answers.members(at)
        # A group stays as it is while it is being marked, even as its mark comes to equal another's.
        if isinstance(request.action, requests.Toggle | requests.Give) and not row.assessment.alone:
            members = [key for key in members if key in request.seen]
        place |= {"seen": {key: answers.rows[key].version for key in members}, "whole": request.whole}
        screen = {
            "panel": self._panel(question, answers, row, members, request),
            "place": place,
            "undo": undo,
        }
        if not isinstance(request.action, requests.Toggle | requests.Give | requests.SimpleAction):
            screen["main"] = self._answer(row, request)
        return screen

    def run(self, at: str) -> None:
        """Runs the attempt's notebook, so that its screen has our outputs from now on."""
        self._outputs.make(self._work.grader.pool, self._work.challenge, self._submission(at))

    def file(self, at: str, path: str) -> bytes:
        if path not in (files := self._submission(at).files):
            raise InputError("No such file was handed in.")
        return files[path]

    def _submission(self, at: str) -> Submission:
        attempt = dict(self._attempts()).get(at)
        if not (submission := attempt and self._work.open(attempt)[0]):
            raise Conflict("Other work has come in for this answer. Look again.")
        return submission

    def _perform(self, marker: Marker, request: ScreenRequest) -> list[int]:
        """Performs the request's action. Returns the entries that undoing it takes back."""
        work, book, action = self._work, self._work.book, request.action
        if isinstance(action, requests.Release | requests.Publish):
            if not marker.may_release:
                raise Forbidden("Only an instructor releases marks.")
            if isinstance(action, requests.Release):
                change = Change("release", self._question(action.question).name, action.released)
                book.record(marker.name, lambda: [change])
            work.publish()
            return []
        question, attempts = self._question(request.question), self._attempts(request.section)
        numbers = book.record(
            marker.name,
            lambda: list(changes(work, Answers(attempts, question, book), request, marker.name)),
        )
        if isinstance(action, requests.EditRubric):
            return numbers[-1:]
        return [
            n for n in numbers if book.entries[n - 1].kind == "mark" and isinstance(action, requests.Marking)
        ]

    def _question(self, name: str | None) -> Question:
        for question in markable(self._work.blank):
            if question.name == name:
                return question
        raise InputError("This challenge has no such question.")

    def _attempts(self, section: str = "", *, fresh: bool = False) -> list[tuple[str, MarkableAttempt]]:
        attempts, known = self._work.attempts(fresh=fresh), self._sorted
        if attempts is not known[0]:
            known = self._sorted = attempts, sorted({each.key: each for each in attempts}.items())
        return [pair for pair in known[1] if pair[1].section == section] if section else known[1]

    def _overview(self, marker: Marker, section: str) -> str:
        work, book = self._work, self._work.book
        sections = {each.section for _, each in self._attempts(fresh=True)} | {section}
        attempts = sorted(self._attempts(section), key=lambda pair: pair[1].student)
        totals = {}
        for key, each in attempts:
            given = book.decisions(each.student, each.works, work.blank, Decisions(each.rows), preview=True)
            totals[key] = review(each.scores.report, given.marks_for(each.work.id), {})
        return _render(
            "overview",
            title=work.challenge.title,
            questions=[(question, Answers(attempts, question, book)) for question in markable(work.blank)],
            attempts=attempts,
            totals=totals,
            section=section,
            sections=sorted(sections - {""}),
            book=book,
            may_release=marker.may_release,
            unpublished=work.unpublished(),
        )

    def _panel(
        self,
        question: Question,
        answers: Answers,
        row: AnswerRow | None,
        members: list[str],
        request: ScreenRequest,
    ) -> str:
        book, challenge = self._work.book, self._work.challenge
        version, items = book.rubric(challenge, question.name)
        marks = [each.found.assessment for each in answers.rows.values() if each.found]
        given = [each.points for each in answers.rows.values() if each.points is not None]
        suggestion = row and answers.suggestion(row)
        return _render(
            "panel",
            question=question,
            answers=answers,
            row=row,
            book=book,
            request=request,
            names=list(
                {answers.rows[key].attempt.student: answers.rows[key].attempt for key in members}.values()
            ),
            rubric={"version": version, "items": [item.model_dump() for item in items]},
            uses=Counter(item for mark in marks for item in mark.items),
            reusable=[
                text for text, _ in Counter(c.text for m in marks for c in m.comments).most_common(100)
            ],
            mean=fmean(given) if given else None,
            suggestion=suggestion and (suggestion[0], book.points(question, suggestion[1])),
        )

    def _answer(self, row: AnswerRow, request: ScreenRequest) -> str:
        work, question, answer = self._work, row.question, row.answer
        submission, report = work.open(row.attempt)
        if submission and question.name and not question.manual:
            answer = tested_part(work.challenge, work.blank.questions, question.name, submission)
        cases = [case for case in report.tests if not question.name or case.question == question.name]
        story = outline(report.with_changes(tests=cases))
        sections = [section for section in story.sections if section.key in _EVIDENCE and not question.manual]
        run = submission and self._outputs.known(work.challenge, submission)
        listing = Listing(
            submission,
            (entry for section in sections for entry in section.entries),
            row.assessment.comments,
            wanted=lambda file, cell: request.whole or answer.covers(file, cell),
            our_outputs=run.outputs if run else {},
        )
        has_code = any(part.lines for part in listing.parts)
        return _render(
            "answer",
            row=row,
            listing=listing,
            anchors=listing.anchors,
            sections=sections,
            steps=_steps,
            instructor=True,
            scheme=_scheme(work.challenge.mark_scheme(question.name)),
            whole=request.whole,
            is_part=bool(answer.file),
            run=run,
            runnable=submission and submission.cells and not run and has_code,
            others=not_listed(submission) if submission and (request.whole or not answer.file) else [],
        )


def _steps(frames: Sequence[Frame]) -> list[tuple[str, Frame]]:
    """A traceback's places, with file names that are hidden along with the students' names."""
    html = Markup('<bdi class="name">{}</bdi><span class="alias">File</span>{}')
    return [(html.format(f.file, place.removeprefix(f.file)), f) for place, f in wording.steps(frames)]


@lru_cache(maxsize=64)
def _scheme(markdown: str) -> Markup:
    return NotebookHtml({}).text({"cell_type": "markdown", "source": markdown}) if markdown else Markup()


def _render(template: str, **values: object) -> str:
    def moment(seconds: float) -> str:
        return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")

    helpers = {"signed": signed, "moment": moment, "loads": json.loads, "spot": wording.cell_and_line}
    return pages.fragment(f"marking/{template}.html", **helpers, **values)
