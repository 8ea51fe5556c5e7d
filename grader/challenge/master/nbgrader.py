"""Reads nbgrader's markup: a role in each cell's metadata, and markers in its text."""

import ast
import re
from typing import Any

from grader.challenge.master.cells import Markup, MasterCell, SavedCell, Test, only_hidden_tests, read_points
from grader.challenge.master.markers import HIDDEN_TESTS, MARK_SCHEME, SOLUTION, MarkedLine, read_regions
from grader.submission.magics import plain_python
from grader.submission.syntax import parse_any_version

_CODE_STUB = ("# YOUR CODE HERE", "raise NotImplementedError()")
_TEXT_STUB = ("YOUR ANSWER HERE",)
_GENERATED_ID = re.compile(r"cell-[0-9a-f]{16}")
_HIDDEN_HEADING = re.compile(r"^\s*(#+ *HIDDEN(?: TESTS?)?)\W*\n\s*[^#\s]", re.MULTILINE)
_AUTOTEST = re.compile(r"^\s*#+ *(?:HASHED )?AUTOTEST\b", re.MULTILINE)


def is_nbgrader(cells: list[SavedCell]) -> bool:
    return any(_role(cell).get("grade") or _role(cell).get("task") for cell in cells)


def read_nbgrader(cells: list[SavedCell]) -> Markup:
    markup = Markup()
    taken: dict[str, int] = {}
    for saved in cells:
        role = _role(saved)
        lines = read_regions(saved, saved.text, (SOLUTION, HIDDEN_TESTS, MARK_SCHEME))
        is_graded = bool(role.get("grade") or role.get("task"))
        is_test = is_graded and saved.kind == "code" and not (role.get("solution") or role.get("task"))
        regions = {line.region for line in lines}
        if HIDDEN_TESTS in regions and not is_graded:
            raise saved.error('hidden tests belong in a cell of the kind "Autograder tests".')
        if SOLUTION in regions and is_test:
            raise saved.error("a cell of tests cannot hold a solution. Give the solution a cell of its own.")
        stub = _CODE_STUB if saved.kind == "code" else _TEXT_STUB
        whole = bool(role.get("solution")) and SOLUTION not in regions
        cell = MasterCell(saved, "\n".join(stub) if whole else _handed_out(lines, stub))
        cell.is_answer = whole or SOLUTION in regions
        if saved.kind == "code" and not is_test:
            for_markers = (MARK_SCHEME, HIDDEN_TESTS)
            cell.solved = "\n".join("" if line.region in for_markers else line.text for line in lines)
        markup.cells.append(cell)
        if not is_graded:
            continue
        name, points = (
            str(role.get("grade_id") or "").strip(),
            read_points(saved, _number(role.get("points"))),
        )
        if not name or taken.setdefault(name, saved.number) != saved.number:
            raise saved.error(f"its ID is that of cell {taken[name]}." if name else "it needs an ID.")
        if is_test:
            cell.tests = _tests(saved, lines, name, points)
            # Once its metadata is lost, a cell is known by its text alone.
            if not (cell.handed_out or "").strip():
                cell.handed_out = only_hidden_tests(name)
            markup.questions |= {test.question: {} for test in cell.tests if test.question}
        elif points:
            cell.marked_as = name
            markup.questions[name] = {"points": points, "manual": True}
            secret = "\n".join(line.text for line in lines if (whole or line.region) and not line.marker)
            markup.mark_schemes[name] = f"````python\n{secret}\n````" if saved.kind == "code" else secret
    return markup


def _role(cell: SavedCell) -> dict[str, Any]:
    role = cell.metadata.get("nbgrader")
    return role if isinstance(role, dict) else {}


def _number(points: object) -> object:
    """A cell's points, which early versions of nbgrader kept as text."""
    if isinstance(points, str) and re.fullmatch(r"\d*\.?\d*", points) and points != ".":
        return float(points or 0)
    return points or 0


def _handed_out(lines: list[MarkedLine], stub: tuple[str, ...]) -> str:
    kept: list[str] = []
    for line in lines:
        if line.region is None:
            kept.append(line.text)
        elif line.region == SOLUTION and line.marker == "BEGIN":
            kept += [line.indent + text for text in stub]
    return "\n".join(kept)


def _tests(saved: SavedCell, lines: list[MarkedLine], name: str, points: float) -> list[Test]:
    """A cell's tests. With hidden lines there are two: what comes before, for no points, and the rest."""
    if _AUTOTEST.search(saved.text):
        raise saved.error(
            "AUTOTEST lines are not tests yet. Use the notebook that "
            "`nbgrader generate_assignment --source_with_tests` makes of this one."
        )
    texts = ["" if line.marker or line.region == MARK_SCHEME else line.text for line in lines]
    question = None if _GENERATED_ID.fullmatch(name) else name
    title = question or f"The tests in cell {saved.number}"
    first_hidden = next((n for n, line in enumerate(lines) if line.region == HIDDEN_TESTS), None)
    if first_hidden is None:
        if found := _HIDDEN_HEADING.search(saved.text):
            raise saved.error(
                f"`{found[1]}` hides nothing. Write BEGIN {HIDDEN_TESTS} and END {HIDDEN_TESTS}."
            )
        return [Test(saved, name, title, "\n".join(texts), False, points, question)]
    tree = parse_any_version(plain_python("\n".join(texts)))
    before = [node for node in (tree.body if tree else []) if (node.end_lineno or 0) <= first_hidden]
    does_something = any(not isinstance(getattr(node, "value", None), ast.Constant) for node in before)
    cut = (before[-1].end_lineno or 0) if does_something else 0
    public = Test(saved, name, title, "\n".join(texts[:cut]), False, 0, question)
    rest = "\n".join([""] * cut + texts[cut:])
    hidden = Test(
        saved, f"{name}-hidden", f"{title}, hidden", rest, True, points, question, continues=cut > 0
    )
    return [public, hidden] if cut else [hidden]
