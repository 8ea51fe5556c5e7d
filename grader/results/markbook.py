"""All that markers have done on one challenge, worked out from a log that is only ever added to.

A mark names rubric items and not their points, so an edit of the rubric moves every total that uses it.
`Markbook.decisions` turns released marks into the adjustments that every grade goes through.
"""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from hashlib import sha256
from threading import RLock
from typing import Any, Literal, NamedTuple, Protocol

from grader.challenge.model import Challenge
from grader.errors import InputError
from grader.formats.wording import number
from grader.report import Comment, Model, Question, Report
from grader.results.adjustments import Mark
from grader.results.answers import OVERALL, Answer, Work
from grader.results.points import exact
from grader.results.review import Decisions

Kind = Literal["mark", "rubric", "release", "request", "reply", "ruling"]


class Conflict(InputError):
    """Someone else has changed what was to be changed."""


class RubricItem(Model):
    id: str
    text: str
    points: float


class Assessment(Model):
    """What a marker made of one answer."""

    answer: Answer
    items: tuple[str, ...] = ()
    points: float | None = None
    """On top of the items'. With neither, the answer is not marked yet."""
    comments: tuple[Comment, ...] = ()
    alone: bool = False
    """It is an exception, which its group's marks leave out."""
    automatic: float | None = None
    """What the tests gave for the question when these points were given."""

    def is_at_least(self, points: float) -> bool:
        """Whether its total, `points`, was no deduction, and so must not cap what a regrade gives."""
        return self.automatic is not None and points >= self.automatic

    def moved_to(self, answer: Answer) -> "Assessment":
        """This assessment for an equal answer, with its comments moved to that answer's cells."""
        if answer == self.answer:
            return self
        cells = dict(zip(self.answer.cells, answer.cells, strict=False))

        def moved(comment: Comment) -> Comment:
            if comment.file == self.answer.file and comment.cell in cells:
                return comment.model_copy(update={"file": answer.file, "cell": cells[comment.cell]})
            return Comment(question=comment.question, text=comment.text) if answer.file else comment

        return self.model_copy(update={"answer": answer, "comments": tuple(map(moved, self.comments))})


class Change(NamedTuple):
    kind: Kind
    question: str
    value: Any
    """An `Assessment`, a rubric's items, whether it is released, or a text."""
    student: str = ""
    work: str = ""


class LogEntry(NamedTuple):
    """A change as it is stored."""

    number: int
    kind: Kind
    question: str
    student: str
    work: str
    value: str
    """JSON."""
    who: str
    at: float

    @property
    def subject(self) -> tuple[Kind, str, str]:
        return self.kind, self.question, self.student


class Log(Protocol):
    def read(self, after: int) -> Sequence[LogEntry]:
        """The entries numbered above `after`, in order."""

    def append(self, entries: Sequence[LogEntry]) -> bool:
        """Stores all of the entries durably, or none if a number is taken. Returns whether it did."""


class FoundMark(NamedTuple):
    entry: LogEntry
    assessment: Assessment


class Markbook:
    """A challenge's marks, rubrics and requests. Thread-safe; `refresh` reads other processes' changes."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._lock = RLock()
        self.entries: list[LogEntry] = []
        self.released: frozenset[str] = frozenset()
        self.students: set[str] = set()
        """Those who have a mark."""
        self._rubrics: dict[str, tuple[int, list[RubricItem]]] = {}
        self._marks: dict[tuple[str, str], dict[str, FoundMark]] = {}
        self._threads: dict[tuple[str, str], list[LogEntry]] = {}
        self.refresh()

    def refresh(self) -> None:
        with self._lock:
            for entry in self._log.read(len(self.entries)):
                self._apply(entry)
                self.entries.append(entry)

    def record(self, who: str, decide: Callable[[], Sequence[Change]]) -> list[int]:
        """Saves what `decide` gives, with no other change in between. Returns the entries' numbers."""
        with self._lock:
            while True:
                self.refresh()
                entries = [
                    LogEntry(
                        n, kind, question, student, work, json.dumps(value, default=dict), who, time.time()
                    )
                    for n, (kind, question, value, student, work) in enumerate(
                        decide(), len(self.entries) + 1
                    )
                ]
                if not entries or self._log.append(entries):
                    self.refresh()
                    return [entry.number for entry in entries]

    def undone(self, numbers: Sequence[int], who: str) -> Iterator[Change]:
        """The changes that take back one action of `who`, which made these entries.

        Raises Conflict unless all that it changed is as it left it. `who` may have another tab open.
        """
        made = [e for n in numbers for e in self.entries[max(n - 1, 0) : max(n, 0)]]
        histories: dict[tuple[Kind, str, str], list[LogEntry]] = {
            e.subject: [] for e in made if e.kind in ("mark", "rubric")
        }
        for entry in self.entries:
            histories.get(entry.subject, []).append(entry)
        first, last = min(numbers, default=0), max(numbers, default=0)
        for (kind, question, student), history in histories.items():
            before, after, now = (_values(history, number) for number in (first - 1, last, len(self.entries)))
            if now != after or any(first <= e.number <= last and e.who != who for e in history):
                raise Conflict(f"{history[-1].who} has changed that since, so it was not undone.")
            if kind == "rubric":
                self._check_unused(question, kept={item["id"] for item in before.get("", ())})
                yield Change(kind, question, before.get("", ()))
                continue
            yield from (Change(kind, question, None, student, work) for work in now if work not in before)
            # The latest mark on an answer holds, so those that came after a restored one follow it again.
            restoring = False
            for work, mark in before.items():
                restoring |= mark != now.get(work)
                if restoring:
                    yield Change(kind, question, mark, student, work)

    def _check_unused(self, question: str, kept: set[str]) -> None:
        """Raises Conflict if a mark uses an item of the rubric other than those in `kept`."""
        for student in self.students:
            for entry, assessment in self.marks(question, student):
                for item in self.chosen(question, assessment):
                    if item.id not in kept:
                        raise Conflict(f"{entry.who} has used {item.text!r} since, so it was not undone.")

    def rubric(self, challenge: Challenge, question: str) -> tuple[int, list[RubricItem]]:
        """A question's rubric, after the number of its entry: 0 while it is still the challenge's own."""
        if question in self._rubrics:
            return self._rubrics[question]
        start = settings.rubric if (settings := challenge.config.questions.get(question)) else {}
        return 0, [
            RubricItem(id=sha256(t.encode()).hexdigest()[:8], text=t, points=p) for t, p in start.items()
        ]

    def marks(self, question: str, student: str) -> list[FoundMark]:
        """The marks for this question on any of the student's work, the latest last."""
        return list(self._marks.get((question, student), {}).values())

    def find(self, question: str, student: str, work: Work, works: Sequence[Work]) -> FoundMark | None:
        """The latest mark on this work, or on another of the student's `works` with the same answer."""
        if not (marks := self._marks.get((question, student))):
            return None
        answer = work.answer(question)
        for marked, (entry, assessment) in reversed(marks.items()):
            if marked == work.id:
                return FoundMark(entry, assessment)
            # A change to the challenge may have changed what an answer takes in.
            today = next((each.answer(question) for each in works if each.id == marked), assessment.answer)
            if today.id == answer.id:
                return FoundMark(entry, assessment.moved_to(answer))
        return None

    def chosen(self, question: str, assessment: Assessment) -> list[RubricItem]:
        # A question's first mark saves its rubric, so the challenge's own is never needed here.
        return [item for item in self._rubrics.get(question, (0, []))[1] if item.id in assessment.items]

    def points(self, question: Question, assessment: Assessment) -> float | None:
        """An assessment's total, from 0 to the question's maximum. Overall points may be negative."""
        items = self.chosen(question.name, assessment)
        if not items and assessment.points is None:
            return None
        total = sum((exact(item.points) for item in items), exact(assessment.points or 0))
        least = -exact(question.max_score) if question.name == OVERALL else Fraction(0)
        return float(min(max(total, least), exact(question.max_score)))

    def thread(self, question: str, student: str) -> Sequence[LogEntry]:
        """A student's requests for a second look, and the replies."""
        return self._threads.get((question, student), ())

    def is_asked(self, question: str, student: str) -> bool:
        return any(entry.kind == "request" for entry in self.thread(question, student)[-1:])

    @property
    def open_requests(self) -> int:
        return sum(self.is_asked(*key) for key in list(self._threads))

    def decisions(
        self, student: str, works: Sequence[Work], blank: Report, given: Decisions, *, preview: bool = False
    ) -> Decisions:
        """Adds the released marks, or with `preview` all, to `given`. A file's row prevails over a mark."""
        if student not in self.students:
            return given
        marks, comments, unreleased = list(given.marks), [], set()
        for question in markable(blank):
            name = question.name
            if not (made := self._marks.get((name, student))):
                continue
            found = {work.id: mark for work in works if (mark := self.find(name, student, work, works))}
            # A mark on work that has been replaced is stale, like a row for it.
            for work, (_, assessment) in (made | found).items():
                in_file = name and any(row.question == name for row in given.marks_for(work))
                points = None if in_file else self.points(question, assessment)
                if not preview and name not in self.released:
                    unreleased |= {work} if points is not None else set()
                    continue
                comments += [(work, comment) for comment in assessment.comments]
                if points is not None:
                    reason, at_least = self._reason(name, assessment), assessment.is_at_least(points)
                    marks.append(Mark(name or None, points, reason, work, at_least=at_least))
        return Decisions(tuple(marks), given.rulings, tuple(comments), frozenset(unreleased))

    def _reason(self, question: str, assessment: Assessment) -> str:
        lines = [(item.text, item.points) for item in self.chosen(question, assessment)]
        if lines and assessment.points:
            lines.append(("From the marker", assessment.points))
        return "\n".join(f"{text} ({signed(points)})" for text, points in lines)

    def _apply(self, entry: LogEntry) -> None:
        """Applies one entry. Values are replaced, not changed, since a reader may be going through them."""
        question, key, value = entry.question, (entry.question, entry.student), json.loads(entry.value)
        if entry.kind == "mark":
            marks = {work: found for work, found in self._marks.get(key, {}).items() if work != entry.work}
            if value is not None:
                marks[entry.work] = FoundMark(entry, Assessment.model_validate(value))
            self._marks[key] = marks
            self.students.add(entry.student)
        elif entry.kind == "rubric":
            self._rubrics[question] = entry.number, [RubricItem.model_validate(item) for item in value or ()]
        elif entry.kind == "release":
            self.released = self.released | {question} if value else self.released - {question}
        elif entry.kind in ("request", "reply"):
            self._threads[key] = [*self.thread(*key), entry]


def _values(history: Sequence[LogEntry], number: int) -> dict[str, Any]:
    """One subject's value for each work, as of the entry with that number. The latest is last."""
    values: dict[str, Any] = {}
    for entry in (entry for entry in history if entry.number <= number):
        values.pop(entry.work, None)
        if (value := json.loads(entry.value)) is not None:
            values[entry.work] = value
    return values


def markable(blank: Report) -> list[Question]:
    """The questions that can be marked: the manual ones first, and last the work as a whole."""
    overall = Question(name=OVERALL, score=None, max_score=blank.max_score)
    return [*sorted(blank.questions, key=lambda question: not question.manual), overall]


def signed(points: float) -> str:
    return f"{'+' if points > 0 else ''}{number(points)}"
