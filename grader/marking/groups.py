"""One question across the class: each answer's mark, the groups that are marked as one, and what is next."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from grader.marking.classwork import MarkableAttempt
from grader.report import Case, Comment, Question
from grader.results.adjustments import Mark
from grader.results.answers import Answer
from grader.results.markbook import Assessment, FoundMark, Markbook

Wanted = Literal["unmarked", "disputed", "asked"]
Move = Literal["wanted", "next", "previous", "member"]


@dataclass
class AnswerRow:
    """One attempt's answer."""

    attempt: MarkableAttempt
    question: Question
    book: Markbook

    @cached_property
    def answer(self) -> Answer:
        return self.attempt.work.answer(self.question.name)

    @cached_property
    def found(self) -> FoundMark | None:
        attempt = self.attempt
        return self.book.find(self.question.name, attempt.student, attempt.work, attempt.works)

    @property
    def version(self) -> int:
        return self.found.entry.number if self.found else 0

    @property
    def assessment(self) -> Assessment:
        return self.found.assessment if self.found else Assessment(answer=self.answer)

    @property
    def file_row(self) -> Mark | None:
        return next((row for row in self.attempt.rows if row.question == self.question.name), None)

    @cached_property
    def points(self) -> float | None:
        """Its points, if a person gave any."""
        if row := self.file_row:
            return row.points
        return self.automatic if self.is_overtaken else self.given

    @cached_property
    def given(self) -> float | None:
        """The total of its mark."""
        return self.book.points(self.question, self.found.assessment) if self.found else None

    @property
    def is_overtaken(self) -> bool:
        """Whether the tests have come to give more than a mark that was no deduction."""
        given = self.given
        return given is not None and self.assessment.is_at_least(given) and given < (self.automatic or 0)

    @property
    def automatic(self) -> float | None:
        report, name = self.attempt.scores.report, self.question.name
        return next((q.score for q in report.questions if q.name == name), None) if name else report.score

    @property
    def earlier(self) -> Assessment | None:
        """While it has no points: the latest mark on another answer of this student's."""
        marks = self.book.marks(self.question.name, self.attempt.student) if self.points is None else []
        given = (m for _, m in reversed(marks) if self.book.points(self.question, m) is not None)
        return next(given, None)

    @property
    def disputed(self) -> list[Case]:
        name = self.question.name
        return [case for case in self.attempt.scores.disputed if not name or case.question == name]

    def shares(self, comment: Comment) -> bool:
        """Whether a comment is for its whole group: it is on no place, or on a cell that they all have."""
        return not comment.file or (bool(self.answer.file) and self.answer.covers(comment.file, comment.cell))

    def is_wanted(self, wanted: Wanted) -> bool:
        name = self.question.name
        if wanted == "asked":
            return self.book.is_asked(name, self.attempt.student)
        if wanted == "disputed":
            return any(not case.ruling for case in self.disputed)
        failing = name in self.attempt.scores.failures
        return self.points is None and (self.question.manual or failing or self.earlier is not None)

    @cached_property
    def likeness(self) -> Hashable:
        """A key that is equal for answers that are the same, or that fail alike."""
        name = self.question.name
        alike = None if self.question.manual or self.disputed else self.attempt.scores.failures.get(name)
        return alike or self.answer.id, self.automatic

    @cached_property
    def group(self) -> Hashable:
        """The key of its group. It includes the mark, so that marking a group overwrites none unseen."""
        mark = self.found and self.found.assessment
        if (mark and mark.alone) or self.file_row or self.is_wanted("asked"):
            return self.attempt.student, self.answer.id
        comments = [(c.line, c.text) for c in mark.comments if self.shares(c)] if mark else []
        given = (frozenset(mark.items), mark.points) if mark else (frozenset(), None)
        rulings = tuple(case.ruling for case in self.disputed)
        return self.likeness, given, self.is_overtaken, tuple(comments), rulings


class Answers:
    """The class's answers to one question, as they are at one moment."""

    def __init__(
        self, attempts: Sequence[tuple[str, MarkableAttempt]], question: Question, book: Markbook
    ) -> None:
        self.question = question
        self.rows = {key: AnswerRow(attempt, question, book) for key, attempt in attempts}

    @cached_property
    def groups(self) -> list[list[str]]:
        found: dict[Hashable, list[str]] = {}
        for key, row in self.rows.items():
            found.setdefault(row.group, []).append(key)
        return list(found.values())

    def members(self, key: str) -> list[str]:
        return next(group for group in self.groups if key in group)

    @cached_property
    def students(self) -> int:
        return self._count(lambda row: True)

    @cached_property
    def marked(self) -> int:
        return self.students - self._count(lambda row: row.points is None)

    def waiting(self, wanted: Wanted) -> int:
        return self._count(lambda row: row.is_wanted(wanted))

    def _count(self, test: Callable[[AnswerRow], bool]) -> int:
        return len({row.attempt.student for row in self.rows.values() if test(row)})

    def move(self, at: str | None, move: Move, wanted: Wanted, busy: Collection[str]) -> str | None:
        """The answer to show next, or None. Those in `busy`, on other markers' screens, come last."""
        groups = self.groups
        here = next((n for n, group in enumerate(groups) if at in group), -1)
        if not groups:
            return None
        if move == "member" and at and here >= 0:
            return groups[here][(groups[here].index(at) + 1) % len(groups[here])]
        if move != "wanted":
            return groups[(here + (-1 if move == "previous" else 1)) % len(groups)][0]
        ahead = [g for g in groups[here + 1 :] + groups[: here + 1] if self.rows[g[0]].is_wanted(wanted)]
        if wanted == "asked":
            # A request is about the grade, so it leads to the attempt that counts.
            ahead = [kept for g in ahead if (kept := [key for key in g if self.rows[key].attempt.counts])]
        ahead.sort(key=lambda group: any(key in group for key in busy))
        return ahead[0][0] if ahead else None

    def suggestion(self, row: AnswerRow) -> tuple[Literal["earlier", "alike"], Assessment] | None:
        """For an answer without points: a mark that may suit it."""
        if row.points is not None:
            return None
        for other in self.rows.values():
            usual = other.points is not None and not other.file_row and not other.assessment.alone
            if usual and other.likeness == row.likeness:
                return "alike", other.assessment
        return ("earlier", earlier) if (earlier := row.earlier) else None
