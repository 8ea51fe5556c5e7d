"""Fills one column of the instructor's own Canvas gradebook or Moodle worksheet, as a file to import."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import floor
from pathlib import Path
from typing import Literal, Self

from grader.errors import InputError
from grader.formats.wording import some
from grader.lms.download_names import Lms
from grader.lms.downloads import Entry
from grader.lms.matching import IDENTITIES, ListedStudent, Matches, Submitter, match
from grader.lms.person_names import is_named_in
from grader.lms.sheets import Row, Sheet, fold, read_sheet
from grader.report import Outcome, Status

Missing = Literal["blank", "zero"]

_ASSIGNMENT = re.compile(r"(?P<title>.*?) *\((?P<id>\d+)\)", re.DOTALL)
_PARTICIPANT = re.compile(r"\D+(\d+)")
# In the order that Canvas's importer expects.
_CANVAS_IDENTITY = (
    *("Student", "LastName", "FirstName", "ID"),
    *("SIS User ID", "SIS Login ID", "Integration ID", "Root Account", "Section"),
)


@dataclass(frozen=True, slots=True)
class Grade:
    """What a gradebook needs of a report; small enough to keep for a whole class."""

    student: str
    status: Status
    score: float | None
    max_score: float
    waiting: str | None = None
    """Why the score is not final. Then the cell is left alone."""
    lms: Lms = "folder"
    lms_id: str | None = None
    email: str = ""
    name: str = ""
    """What the download or the roster calls them. A row with another name is not filled."""

    @classmethod
    def ungraded(cls, entry: Entry) -> Self:
        return cls(
            entry.student, "grader_error", None, 0, lms=entry.lms, lms_id=entry.lms_id, name=entry.name
        )

    @classmethod
    def of(cls, entry: Entry, report: Outcome, waiting: str | None) -> Self:
        return replace(
            cls.ungraded(entry),
            status=report.status,
            score=report.score,
            max_score=report.max_score,
            waiting=waiting,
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
class Gradebook:
    lms: Lms
    sheet: Sheet
    column: int
    maximum: Fraction | None
    decimal_mark: str
    people: list[ListedStudent]
    points_row: Row | None = None

    def fill(
        self, grades: Iterable[Grade], missing: Missing = "blank", unmatched: Iterable[str] = ()
    ) -> Filled:
        """Writes each grade into its student's row, and reports what was and was not filled.

        `missing` is for those with nothing gradable, and never replaces a grade that is already there.
        `unmatched` are the download's files that belong to no student. A student named in one gets no zero.
        """
        filled, grades = Filled(), list(grades)
        matches = self._match(grades, filled)
        values: dict[int, str] = {}
        for grade in grades:
            for person in matches.sure.get(grade.student, ()):
                cell = person.row[self.column]
                if grade.status == "rejected" and missing == "zero" and not cell and not grade.waiting:
                    values[person.row.line] = "0"
                elif reason := _why_no_score(grade, cell):
                    filled.left_alone[grade.student] = reason
                else:
                    values[person.row.line] = self._scaled(grade, filled)
        absent = [person for person in self.people if person not in matches.claimed]
        for file in unmatched:
            if named := [person for person in absent if is_named_in(file, person.name)]:
                absent = [person for person in absent if person not in named]
                filled.notes.append(f"{file} may be {named[0].name}'s work, so that row was left alone.")
        if matches.canvas_groups:
            filled.notes.append(_canvas_groups_note(matches.canvas_groups, missing))
        else:
            filled.no_submission = [f"{person.name} ({person.lms_id})" for person in absent]
            if missing == "zero" and matches.unplaced:
                filled.notes.append(
                    f"No row without a submission got a zero, as one may belong to {some(matches.unplaced)}. "
                    "Name them as the gradebook does, or leave them out."
                )
            elif missing == "zero":
                values |= {person.row.line: "0" for person in absent if not person.row[self.column]}
        if self.maximum is None:
            filled.notes.append(
                f"{self.sheet.source} gives no maximum for the column, so scores are unscaled."
            )
        filled.notes = list(dict.fromkeys(filled.notes))
        filled.content, filled.written = self._text(values).encode(), len(values)
        return filled

    def _match(self, grades: list[Grade], filled: Filled) -> Matches:
        submitters = [Submitter(g.student, g.name, g.lms, g.lms_id, g.email) for g in grades]
        matches = match(submitters, self.people, self.lms)
        if grades and not matches.claimed:
            raise InputError(
                f"No student in {self.sheet.source} matches a submission, such as {grades[0].student}. "
                "Download both from the same assignment, or name the submissions by ID or login."
            )
        filled.not_in_gradebook = [grade.student for grade in grades if grade.student not in matches.sure]
        filled.notes += [f"No grade was filled in for {who}: {why}." for who, why in matches.doubts.items()]
        if matches.doubts:
            filled.notes.append("Enter such a grade by hand, or correct the name and run this again.")
        return matches

    def _text(self, values: Mapping[int, str]) -> str:
        """The CSV to import: the whole worksheet for Moodle, and only the filled rows for Canvas.

        Canvas imports every cell that differs from today's, blanks too. Moodle skips blanks, and rows that
        were graded after the worksheet was downloaded.
        """
        if self.lms == "moodle":
            return self.sheet.with_column(self.column, values)
        columns = [at for at in map(self.sheet.index, _CANVAS_IDENTITY) if at is not None]
        rows = [person.row for person in self.people if person.row.line in values]
        return self.sheet.excerpt([*columns, self.column], filter(None, [self.points_row, *rows]), values)

    def _scaled(self, grade: Grade, filled: Filled) -> str:
        points = Fraction(str(grade.score))
        if self.maximum and grade.max_score:
            points *= self.maximum / Fraction(str(grade.max_score))
        if self.lms == "moodle" and self.maximum and points > self.maximum:
            filled.notes.append(f"{grade.student} was given the maximum: Moodle skips a grade above it.")
            points = self.maximum
        whole, hundredths = divmod(floor(points * 100 + Fraction(1, 2)), 100)
        return f"{whole}{self.decimal_mark}{hundredths:02}".rstrip("0") if hundredths else str(whole)


def read_gradebook(path: Path, column: str | None = None, content: bytes | None = None) -> Gradebook:
    """Reads a Canvas gradebook or Moodle worksheet. Call it before grading, to report a wrong file at once.

    A Moodle worksheet in another language than English is known by `column`, the name of its grade column.
    """
    canvas = [["Student", "ID"], ["LastName", "FirstName", "ID"]]
    headers = [canvas[0], ["Identifier", "Grade"], canvas[1], *([[column]] if column else [])]
    sheet = read_sheet(path, *headers, content=content)
    if any(None not in map(sheet.index, header) for header in canvas):
        return _canvas(sheet, column)
    return _moodle(sheet, column or "Grade")


def _canvas(sheet: Sheet, wanted: str | None) -> Gradebook:
    column = _canvas_column(sheet, wanted)
    people = [ListedStudent(row, row["ID"], _canvas_name(row)) for row in sheet.rows if row["ID"]]
    for person in people:
        if not person.lms_id.isdecimal():
            raise person.row.error(
                f"the ID {person.lms_id!r} is not a whole number. Export the gradebook again."
            )
    # "Points Possible" may be translated. It is then the row above the students that is no posting policy.
    unowned = [row for row in sheet.rows if not row["ID"] and row[column]]
    top = [row for row in unowned if not people or row.line < people[0].row.line]
    possible = next((row for row in unowned if fold(_canvas_name(row)) == "points possible"), None) or next(
        (row for row in top if _canvas_name(row) or row[column][0].isdigit()), None
    )
    if possible is None:
        return Gradebook("canvas", sheet, column, None, _decimal_mark(sheet, ""), people)
    if "read only" in fold(possible[column]):
        raise InputError(f"Canvas computes the column {sheet.header[column]} itself. Choose an assignment.")
    maximum = possible.number(column) or None
    return Gradebook(
        "canvas", sheet, column, maximum, _decimal_mark(sheet, possible[column]), people, possible
    )


def _canvas_name(row: Row) -> str:
    return row["Student"] or ", ".join(filter(None, [row["LastName"], row["FirstName"]]))


def _canvas_groups_note(groups: list[str], missing: Missing) -> str:
    note = f"Taken for groups, whose other members Canvas gives the same grade: {some(groups)}."
    if missing == "zero":
        note += (
            " No row without a submission got a zero, since a teammate's would go to the whole group. "
            'After the import, choose "Set Default Grade" in Canvas.'
        )
    return note


def _canvas_column(sheet: Sheet, wanted: str | None) -> int:
    assignments = {
        at: found for at, name in enumerate(sheet.header) if (found := _ASSIGNMENT.fullmatch(name))
    }
    matches = list(assignments)
    if wanted is not None:
        if fold(wanted) in map(fold, [*_CANVAS_IDENTITY, *IDENTITIES]):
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
    """Reads a Moodle worksheet. Translated headers go by order: identifier, name, ..., grade, maximum."""
    column = sheet.index(wanted)
    if column is None:
        raise InputError(f"{sheet.source} has no column {wanted!r}. Its columns: {'; '.join(sheet.header)}.")
    identifier = sheet.index("Identifier") or next(at for at, name in enumerate(sheet.header) if name)
    name: int | None
    if sheet.index("Identifier") is None:
        name, others = identifier + 1, list(range(identifier + 2, column))
    else:
        # Marked anonymously, a worksheet has no names.
        name, others = sheet.index("Full name"), [at for at in [sheet.index("Group")] if at is not None]
    people = []
    for row in sheet.rows:
        if not (participant := _PARTICIPANT.fullmatch(row[identifier])):
            raise row.error(
                f'{row[identifier]!r} is not an identifier like "Participant 12". '
                "Give a Moodle grading worksheet or a Canvas gradebook as it was downloaded."
            )
        people.append(ListedStudent(row, participant[1], row[identifier if name is None else name], others))
    if not people:
        raise InputError(f"{sheet.source} lists no students.")
    maximum_at = sheet.index("Maximum grade")
    maximum_at = column + 1 if maximum_at is None else maximum_at
    if maximum_at >= len(sheet.header) or sheet.index("Grade") not in (None, column):
        raise InputError(f"{sheet.source} has no maximum for {wanted}. Only a grade in points can be filled.")
    maximum = people[0].row.number(maximum_at)
    for person in people:
        if person.row.number(maximum_at) != maximum:
            raise person.row.error(
                "the maximum grade differs from the first row's. Download the worksheet again."
            )
    return Gradebook(
        "moodle", sheet, column, maximum or None, _decimal_mark(sheet, people[0].row[maximum_at]), people
    )


def _decimal_mark(sheet: Sheet, maximum: str) -> str:
    marks = re.findall("[.,]", maximum)
    return marks[-1] if marks else "," if sheet.delimiter == ";" else "."


def _why_no_score(grade: Grade, cell: str) -> str | None:
    if fold(cell) in ("ex", "excused"):
        return "excused"
    if grade.waiting:
        return grade.waiting
    if grade.status == "rejected":
        return "nothing gradable was handed in"
    return "the grader failed" if grade.score is None else None
