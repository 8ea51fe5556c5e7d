"""Finds and identifies the part of a student's work that answers each question."""

import hashlib
import json
import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from grader.challenge.model import Challenge
from grader.report import Question
from grader.submission.model import Submission
from grader.submission.notebook import all_cells

OVERALL = ""
"""Stands for a question where a mark is on the work as a whole."""
Cells = Sequence[dict[str, Any]]
_HEADING = re.compile(r"^ {0,3}#{1,6} +(.+)", re.MULTILINE)


class Answer(NamedTuple):
    id: str
    """Equal for two answers only if a marker would see the same."""
    file: str = ""
    """The notebook, as the student named it. Empty when the answer is the whole work."""
    cells: tuple[int, ...] = ()
    cleared: bool = False
    """It has code whose outputs were not saved."""

    def covers(self, file: str, cell: int | None) -> bool:
        return not self.file or (file == self.file and cell in self.cells)


class Work(NamedTuple):
    id: str
    answers: Mapping[str, Answer]

    def answer(self, question: str) -> Answer:
        return self.answers.get(question) or Answer(self.id)


def find_answers(
    challenge: Challenge, questions: Sequence[Question], submission: Submission, work: str
) -> dict[str, Answer]:
    """Each question's answer: the code if it is automatic, else its cells, or all of `work` if unknown."""
    answers = {question.name: Answer(submission.digest) for question in questions if not question.manual}
    manual = [question.name for question in questions if question.manual]
    answers[OVERALL] = Answer(work)
    notebooks = {path: all_cells(content) for path, content in submission.notebooks.items() if manual}
    # A notebook that is not run may be an older copy, or the one that holds the text.
    path = next(iter(notebooks)) if len(notebooks) == 1 else None
    names = [question.name for question in questions]
    for name in manual:
        cells = notebooks[path] if path else []
        found = challenge.answer_cells(name, cells) or _under_heading(challenge, name, names, cells)
        if path and found:
            answers[name] = _answer(submission, path, cells, sorted(found))
        else:
            cleared = any(_is_cleared(each, range(len(each))) for each in notebooks.values())
            answers[name] = Answer(work, cleared=cleared)
    return answers


def tested_part(
    challenge: Challenge, questions: Sequence[Question], name: str, submission: Submission
) -> Answer:
    """The cells to show for an automatic question. Its mark still belongs to all of the code."""
    if len(submission.notebooks) == 1 and submission.notebooks.keys() == submission.cells.keys():
        [(path, content)] = submission.notebooks.items()
        cells, layout = all_cells(content), challenge.starter.layout
        names = [question.name for question in questions]
        found = layout.tested_cells(name, cells) if layout else _under_heading(challenge, name, names, cells)
        if not found:
            # With no place of its own, its code may be anywhere. Only the manual answers' text is left out.
            answers = find_answers(challenge, questions, submission, "").values()
            manual = {number - 1 for answer in answers for number in answer.cells}
            taken = {position for position in manual if cells[position]["cell_type"] != "code"}
            found = [position for position in range(len(cells)) if position not in taken] if taken else []
        if any(cells[position]["cell_type"] == "code" for position in found):
            return Answer(submission.digest, submission.shown_name(path), tuple(n + 1 for n in found))
    return Answer(submission.digest)


def answers_from_json(stored: Mapping[str, Sequence[Any]]) -> dict[str, Answer]:
    return {
        name: Answer(id, file, tuple(cells), cleared) for name, (id, file, cells, cleared) in stored.items()
    }


def _answer(submission: Submission, path: str, cells: Cells, positions: Sequence[int]) -> Answer:
    chosen = [cells[position] for position in positions]
    text = unquote("\n".join(cell["source"] for cell in chosen))
    cleared = _is_cleared(cells, positions)
    seen = (
        [(c["cell_type"], c["source"].strip(), c.get("attachments"), _outputs(c)) for c in chosen],
        [
            hashlib.sha256(content).hexdigest()
            for name, content in submission.files.items()
            if posixpath.basename(name) in text
        ],
        # What it would draw then depends on the rest of the code.
        submission.digest if cleared else "",
    )
    id = hashlib.sha256(json.dumps(seen, sort_keys=True).encode()).hexdigest()[:24]
    return Answer(id, submission.shown_name(path), tuple(position + 1 for position in positions), cleared)


def _outputs(cell: Mapping[str, Any]) -> object:
    outputs = cell.get("outputs") or []
    if not isinstance(outputs, list):
        return outputs
    return [each | {"execution_count": None} if isinstance(each, dict) else each for each in outputs]


def _is_cleared(cells: Cells, positions: Collection[int]) -> bool:
    any_saved = any(cell.get("outputs") for cell in cells)
    return any(
        cell["cell_type"] == "code"
        and cell["source"].strip()
        and not cell.get("outputs")
        and not (any_saved and cell.get("execution_count"))
        for cell in map(cells.__getitem__, positions)
    )


def _under_heading(challenge: Challenge, question: str, questions: Sequence[str], cells: Cells) -> list[int]:
    """The cells from a heading that names the question to one that names another, or is the starter's.

    Any other heading may be the student's own, and so may a cell that holds the end of the answer above it.
    """
    given = _starter_sections(challenge, question)
    found, inside = [], False
    for position, cell in enumerate(cells):
        headings = _HEADING.finditer(cell["source"]) if cell["cell_type"] == "markdown" else ()
        shown = inside
        for heading in headings:
            if _names(heading[1], question):
                shown = inside = True
            elif heading[1].strip() in given or any(_names(heading[1], other) for other in questions):
                shown, inside = shown and bool(cell["source"][: heading.start()].strip()), False
        if shown:
            found.append(position)
    return found


def _starter_sections(challenge: Challenge, question: str) -> set[str]:
    """The starter's headings, but for those that lie under the question's own."""
    starter = next((c for path, c in challenge.starter_files.items() if path.endswith(".ipynb")), None)
    texts = [c["source"] for c in all_cells(starter) if c["cell_type"] == "markdown"] if starter else []
    found, within = set(), 0
    for heading in _HEADING.finditer("\n".join(texts)):
        level = len(heading[0].split()[0])
        if _names(heading[1], question):
            within = level
        elif not within or level <= within:
            within = 0
            found.add(heading[1].strip())
    return found


def _names(heading: str, question: str) -> bool:
    """Whether a heading names the question: "Essay", "3. Essay (4 points)" or "Question essay: why?"."""
    name = r"[\s_-]*".join(map(re.escape, re.split(r"[\s_-]+", question)))
    start = r"(?:(?:question|exercise|problem|task|part)\s*)?(?:\d[\d.]*[):\s-]+)?"
    end = r"(?:\s*$|\s*[:(\[)\u2013\u2014]|\.(?!\d)|\s+-)"
    return bool(re.match(start + name + end, heading[:200].strip("*_ "), re.IGNORECASE))
