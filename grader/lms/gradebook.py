"""Fills one column in a copy of the instructor's own Canvas gradebook or Moodle worksheet."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from math import floor
from pathlib import Path
from typing import Literal, Self

from grader.errors import InputError
from grader.formats.wording import some
from grader.lms.downloads import Entry
from grader.lms.naming import Lms
from grader.lms.sheets import Row, Sheet, fold, read_sheet
from grader.report import Outcome, Status

Missing = Literal["blank", "zero"]

_ASSIGNMENT = re.compile(r"(?P<title>.*?) *\((?P<id>\d+)\)", re.DOTALL)
_PARTICIPANT = re.compile(r"\D+(\d+)")
_IDENTITIES = ("SIS User ID", "SIS Login ID", "Username", "ID number", "Email address")


@dataclass(frozen=True, slots=True)
class Grade:
    """What a gradebook needs of a report; small enough to keep for a whole class."""

    student: str
    status: Status
    score: float | None
    max_score: float
    waiting: bool = False
    """A manual question has no points yet."""
    lms: Lms = "folder"
    lms_id: str | None = None
    email: str = ""

    @classmethod
    def of(cls, entry: Entry, report: Outcome) -> Self:
        waiting = report.status == "graded" and any(question.score is None for question in report.questions)
        return cls(
            entry.student, report.status, report.score, report.max_score, waiting, entry.lms, entry.lms_id
        )


@dataclass
class Filled:
    content: bytes = b""
    written: int = 0
    not_in_gradebook: list[str] = field(default_factory=list)
    """Students with a result that matches no row, or not just one row of their own."""
    no_submission: list[str] = field(default_factory=list)
    """Rows that match no result."""
    left_alone: dict[str, str] = field(default_factory=dict)
    """Students whose cell did not get a score, and why."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Line:
    row: Row
    lms_id: str
    name: str


@dataclass(frozen=True)
class Gradebook:
    lms: Lms
    sheet: Sheet
    column: int
    maximum: Fraction | None
    decimal_mark: str
    lines: list[_Line]

    def fill(self, grades: Iterable[Grade], missing: Missing = "blank") -> Filled:
        """`missing` is for those with nothing gradable. It never replaces a grade that is already there."""
        filled, values = Filled(), {}
        matched, doubtful = self._match(list(grades), missing, filled)
        for line in self.lines:
            grade, cell = matched.get(line.row.line), line.row[self.column]
            if grade is None:
                filled.no_submission.append(f"{line.name} ({line.lms_id})")
            elif reason := _why_no_score(grade, cell):
                filled.left_alone[grade.student] = reason
            else:
                values[line.row.line] = self._scaled(grade, filled)
            is_missing = line.row.line not in doubtful if grade is None else grade.status == "rejected"
            if is_missing and missing == "zero" and not cell:
                values[line.row.line] = "0"
                filled.left_alone.pop(grade.student if grade else "", None)
        if self.maximum is None:
            filled.notes.append(
                f"{self.sheet.source} gives no maximum for the column, so scores are unscaled."
            )
        filled.content, filled.written = self.sheet.with_column(self.column, values).encode(), len(values)
        return filled

    def _match(
        self, grades: list[Grade], missing: Missing, filled: Filled
    ) -> tuple[dict[int, Grade], set[int]]:
        """Grades by line, and the lines that some unmatched grade might belong to."""
        by_id: dict[str, set[int]] = {}
        by_alias: dict[str, set[int]] = {}
        for line in self.lines:
            by_id.setdefault(line.lms_id, set()).add(line.row.line)
            for alias in _aliases(line, self.lms):
                by_alias.setdefault(alias, set()).add(line.row.line)

        def candidates(grade: Grade) -> set[int]:
            if grade.lms == self.lms:
                return by_id.get(grade.lms_id or "", set())
            # Another LMS's numbers mean other people here.
            return by_alias.get(fold(grade.student), set()) | by_alias.get(fold(grade.email), set())

        found = [(grade, candidates(grade)) for grade in grades]
        claims = Counter(line for _, lines in found for line in lines)
        if grades and not claims:
            raise InputError(
                f"No student in {self.sheet.source} matches a submission, such as {grades[0].student}. "
                "Download both from the same assignment, or name the submissions by ID or login."
            )
        matched = {}
        for grade, lines in found:
            if len(lines) == 1 and claims[min(lines)] == 1:
                matched[min(lines)] = grade
            else:
                filled.not_in_gradebook.append(grade.student)
        misnamed = [grade.student for grade, lines in found if not lines and grade.lms != self.lms]
        if misnamed and missing == "zero":
            filled.notes.append(
                f"No row without a submission got a zero, as one may belong to {some(misnamed)}. "
                "Name them as the gradebook does, or leave them out."
            )
            return matched, {line.row.line for line in self.lines} - matched.keys()
        return matched, claims.keys() - matched.keys()

    def _scaled(self, grade: Grade, filled: Filled) -> str:
        points = Fraction(str(grade.score))
        if self.maximum and grade.max_score:
            points *= self.maximum / Fraction(str(grade.max_score))
        if self.lms == "moodle" and self.maximum and points > self.maximum:
            filled.notes.append(f"{grade.student} was given the maximum: Moodle skips a grade above it.")
            points = self.maximum
        whole, hundredths = divmod(floor(points * 100 + Fraction(1, 2)), 100)
        return f"{whole}{self.decimal_mark}{hundredths:02}".rstrip("0") if hundredths else str(whole)


def read_gradebook(path: Path, column: str | None = None) -> Gradebook:
    """Call it before grading, so that a wrong file or column is reported at once.

    A Moodle worksheet in another language than English is known by `column`, the name of its grade column.
    """
    sheet = read_sheet(path, ["Student", "ID"], ["Identifier", "Grade"], *([[column]] if column else []))
    if sheet.index("Student") is not None and sheet.index("ID") is not None:
        return _canvas(sheet, column)
    return _moodle(sheet, column or "Grade")


def _canvas(sheet: Sheet, wanted: str | None) -> Gradebook:
    column = _canvas_column(sheet, wanted)
    lines = [_Line(row, row["ID"], row["Student"]) for row in sheet.rows if row["ID"]]
    for line in lines:
        if not line.lms_id.isdecimal():
            raise line.row.error(f"the ID {line.lms_id!r} is not a whole number. Export the gradebook again.")
    # "Points Possible" may be translated. It is then the row above the students that is no posting policy.
    unowned = [row for row in sheet.rows if not row["ID"] and row[column]]
    top = [row for row in unowned if not lines or row.line < lines[0].row.line]
    possible = next((row for row in unowned if fold(row["Student"]) == "points possible"), None) or next(
        (row for row in top if row["Student"] or row[column][0].isdigit()), None
    )
    if possible is None:
        return Gradebook("canvas", sheet, column, None, _decimal_mark(sheet, ""), lines)
    if "read only" in fold(possible[column]):
        raise InputError(f"Canvas computes the column {sheet.header[column]} itself. Choose an assignment.")
    maximum = possible.number(column) or None
    return Gradebook("canvas", sheet, column, maximum, _decimal_mark(sheet, possible[column]), lines)


def _canvas_column(sheet: Sheet, wanted: str | None) -> int:
    assignments = {
        at: found for at, name in enumerate(sheet.header) if (found := _ASSIGNMENT.fullmatch(name))
    }
    matches = list(assignments)
    if wanted is not None:
        if fold(wanted) in map(fold, ["Student", "ID", "Section", *_IDENTITIES]):
            raise InputError(f"The column {wanted} says who a student is. Choose an assignment.")
        matches = [at for at, name in enumerate(sheet.header) if fold(name) == fold(wanted)] or [
            at for at, found in assignments.items() if fold(wanted) in (fold(found["title"]), found["id"])
        ]
    if len(matches) != 1:
        names = "; ".join(sheet.header[at] for at in matches or assignments or range(len(sheet.header)))
        fault = f"has no column {wanted!r}" if wanted and not matches else "has no single column to fill"
        raise InputError(f"{sheet.source} {fault}. Name one with --column: {names}.")
    return matches[0]


def _moodle(sheet: Sheet, wanted: str) -> Gradebook:
    """Headers are translated, but their order is fixed: identifier, name, ..., grade, its maximum."""
    column = sheet.index(wanted)
    if column is None:
        raise InputError(f"{sheet.source} has no column {wanted!r}. Its columns: {'; '.join(sheet.header)}.")
    identifier = sheet.index("Identifier") or next(at for at, name in enumerate(sheet.header) if name)
    name = sheet.index("Full name")
    lines = []
    for row in sheet.rows:
        if not (participant := _PARTICIPANT.fullmatch(row[identifier])):
            raise row.error(
                f'{row[identifier]!r} is not an identifier like "Participant 12". '
                "Give a Moodle grading worksheet or a Canvas gradebook as it was downloaded."
            )
        lines.append(_Line(row, participant[1], row[identifier + 1 if name is None else name]))
    if not lines:
        raise InputError(f"{sheet.source} lists no students.")
    maximum_at = sheet.index("Maximum grade")
    maximum_at = column + 1 if maximum_at is None else maximum_at
    if maximum_at >= len(sheet.header) or sheet.index("Grade") not in (None, column):
        raise InputError(f"{sheet.source} has no maximum for {wanted}. Only a grade in points can be filled.")
    maximum = lines[0].row.number(maximum_at)
    for line in lines:
        if line.row.number(maximum_at) != maximum:
            raise line.row.error(
                "the maximum grade differs from the first row's. Download the worksheet again."
            )
    return Gradebook(
        "moodle", sheet, column, maximum or None, _decimal_mark(sheet, lines[0].row[maximum_at]), lines
    )


def _decimal_mark(sheet: Sheet, maximum: str) -> str:
    marks = re.findall("[.,]", maximum)
    return marks[-1] if marks else "," if sheet.delimiter == ";" else "."


def _aliases(line: _Line, lms: Lms) -> set[str]:
    """What a plain folder or a roster might call this student. Moodle's number is the assignment's own."""
    identities = [line.row[column] for column in _IDENTITIES]
    logins = [identity.partition("@")[0] for identity in identities]
    number = line.lms_id if lms == "canvas" else ""
    return {fold(alias) for alias in [number, line.name, *identities, *logins] if alias}


def _why_no_score(grade: Grade, cell: str) -> str | None:
    if fold(cell) in ("ex", "excused"):
        return "excused"
    if grade.status == "rejected":
        return "nothing gradable was handed in"
    if grade.score is None:
        return "the grader failed"
    return "a manual question has no points yet" if grade.waiting else None
