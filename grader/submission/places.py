"""Matches a student's notebook to the one handed out, to find where its tests run and its answers are.

Cells may have been added, removed, copied, moved or edited, and Colab and exports drop their metadata.
"""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from grader.errors import Rejected
from grader.submission.cell_graph import read_cell
from grader.submission.magics import plain_python
from grader.submission.model import Submission
from grader.submission.notebook import all_cells, join_cells
from grader.submission.syntax import parse

OWN_METADATA = "grader"
Cells = Sequence[Mapping[str, Any]]
_END = 10**9
OTTERS_LINE = re.compile(
    r"^(?:import otter\b|grader *= *otter\.Notebook\(|grader\.(?:check|check_all|export|to_pdf)\().*", re.M
)
_OTTERS_CHECK = re.compile(r"""^grader\.check\((?:question *= *)?["']([^"']+)["']\)""", re.MULTILINE)
_KEYS = {"id": 2, "grade_id": 2, "checks": 2, "text": 1}


class Layout:
    """The cells of a hand-out that was made from a master notebook."""

    def __init__(self, path: str, content: bytes) -> None:
        self._path = path
        self._cells: Cells = all_cells(content)
        self._own = [_table(cell, "metadata", OWN_METADATA) for cell in self._cells]

    def arrange(self, work: Submission) -> Submission:
        """Takes the student's copies of the tests out of their notebook, and notes where ours are to run."""
        if (path := self._path) not in work.files:
            raise Rejected(f"Hand in the notebook {path.removesuffix('.py')}.ipynb, and not a package.")
        if path in work.notebooks:
            cells: Cells = all_cells(work.notebooks[path])
        else:
            script = work.cells.get(path) or [(1, work.files[path].decode())]
            cells = [
                {"cell_type": "code", "source": part} for _, text in script for part in self._split(text)
            ]
        places, changed = self._place_tests(cells)
        code = [
            (number, changed.get(number, _text(cell)))
            for number, cell in enumerate(cells, start=1)
            if cell["cell_type"] == "code"
        ]
        files = work.files | {path: join_cells(code).encode()}
        return replace(work, files=files, cells=work.cells | {path: code}, places=places)

    def _split(self, script: str) -> Iterator[str]:
        """Splits an exported script into cells at the tests, which it holds word for word."""
        for cell, own in zip(self._cells, self._own, strict=True):
            if "place" in own and (text := _text(cell).strip()):
                before, found, after = f"\n{script}\n".partition(f"\n{text}\n")
                if found:
                    yield from filter(str.strip, (before[1:], text))
                    script = after[:-1]
        yield from filter(str.strip, [script])

    def _place_tests(self, cells: Cells) -> tuple[list[int], dict[int, str]]:
        """For each place, the number of the cell that it follows; and new text for the cells to change."""
        found = self._match(cells)
        places: list[int] = []
        changed = {
            number: OTTERS_LINE.sub("", text)
            for number, text in enumerate(map(_text, cells), start=1)
            if OTTERS_LINE.search(text)
        }
        answers: list[int] = []
        for index, own in enumerate(self._own):
            if own.get("is_answer") and index in found:
                answers.append(found[index] + 1)
            if "place" not in own:
                continue
            earliest, answers = max(answers or places[-1:], default=0), []
            if index in found:
                number = self._copy_to_run(cells, found, index, earliest) + 1
                changed[number] = _added(
                    changed.get(number, _text(cells[number - 1])), _text(self._cells[index])
                )
            else:
                later = (found[each] for each in range(index + 1, len(self._cells)) if each in found)
                number = min((position for position in later if position >= earliest), default=_END)
            places.append(number)
        return places, changed

    def _copy_to_run(self, cells: Cells, found: dict[int, int], index: int, earliest: int) -> int:
        """Of several copies of a test's cell, one that follows its answers."""
        if found[index] >= earliest:
            return found[index]
        text, taken = _text(cells[found[index]]), set(found.values())
        copies = (n for n in range(earliest, len(cells)) if n not in taken and _text(cells[n]) == text)
        return next(copies, found[index])

    def answer_cells(self, question: str, cells: Cells) -> list[int] | None:
        """The indices of a question's answer cells, with all that the student added around them."""
        indices = [index for index, own in enumerate(self._own) if own.get("answers") == question]
        if not indices or not (found := self._match(cells)):
            return None
        last = indices[-1]
        if not any(self._own[index].get("is_answer") for index in indices):
            # A task is answered in the cells that follow it.
            graded = (
                n for n in range(last + 1, len(self._own)) if self._own[n].keys() & {"answers", "place"}
            )
            last = next(graded, len(self._own)) - 1
        own = {found[index] for index in range(indices[0], last + 1) if index in found}
        others = set(found.values()) - own
        before = [found[index] for index in range(indices[0]) if index in found]
        anchor = min(own, default=before[-1] + 1 if before else 0)
        # What follows another answer belongs to that one.
        follows_an_answer = own and indices[0] and "answers" in self._own[indices[0] - 1]
        start = anchor if follows_an_answer else max((n + 1 for n in others if n < anchor), default=0)
        end = min((n for n in others if n >= max(own, default=anchor)), default=len(cells))
        return [n for n in range(start, end) if n not in others] or None

    def tested_cells(self, question: str, cells: Cells) -> list[int]:
        """The indices from just after the previous tests to a question's last test. Empty if unclear."""
        found = self._match(cells)
        tests = [n for n, own in enumerate(self._own) if question in (own.get("grade_id"), own.get("checks"))]
        answers = [n for n in range(min(tests, default=0)) if self._own[n].get("is_answer")]
        if not answers or not {answers[-1], tests[-1]} <= found.keys():
            return []
        earlier = [found[n] for n in range(answers[-1]) if n in found and "place" in self._own[n]]
        part = range(earlier[-1] + 1 if earlier else 0, found[tests[-1]] + 1)
        return list(part) if found[answers[-1]] in part else []

    def _match(self, cells: Cells) -> dict[int, int]:
        """For each of our cells that can be found, its index in `cells`. The best evidence comes first."""
        ours = defaultdict[tuple[str, str], list[int]](list)
        for index, cell in enumerate(self._cells):
            for key in _keys(cell):
                ours[key].append(index)
        evidence = defaultdict[tuple[int, int], int](int)
        for position, cell in enumerate(cells):
            for key in _keys(cell):
                indices = ours.get(key, ())
                # The same text in several cells tells none of them apart, but a test's copy must be found.
                for index in (
                    indices if len(indices) == 1 else [n for n in indices if "place" in self._own[n]]
                ):
                    evidence[index, position] += _KEYS[key[0]]
        found: dict[int, int] = {}
        taken: set[int] = set()
        for index, position in sorted(evidence, key=lambda pair: (-evidence[pair], pair)):
            if index not in found and position not in taken:
                found[index] = position
                taken.add(position)
        return found


def without_attachments(content: bytes) -> bytes:
    """All of a hand-out that its `Layout` needs, which is small even when its pictures are not."""
    cells = [{key: part for key, part in cell.items() if key != "attachments"} for cell in all_cells(content)]
    return json.dumps({"cells": cells}).encode()


def _table(holder: Any, *path: str) -> Mapping[str, Any]:
    for key in path:
        holder = holder.get(key) if isinstance(holder, Mapping) else None
    return holder if isinstance(holder, Mapping) else {}


def _text(cell: Mapping[str, Any]) -> str:
    return re.sub(r"\r\n?", "\n", "".join(cell.get("source") or ""))


def _keys(cell: Mapping[str, Any]) -> set[tuple[str, str]]:
    own, text = _table(cell, "metadata", OWN_METADATA), _text(cell)
    checked = _OTTERS_CHECK.search(text)
    keys = [
        ("id", cell.get("id")),
        ("id", _table(cell, "metadata").get("id")),
        ("grade_id", own.get("grade_id") or _table(cell, "metadata", "nbgrader").get("grade_id")),
        ("checks", own.get("checks") or (checked and checked[1])),
        ("text", " ".join(re.sub(r"<!-- \w+ QUESTION -->", "", text).split())),
    ]
    return {(kind, value) for kind, value in keys if value and isinstance(value, str)}


def _added(theirs: str, ours: str) -> str:
    """The definitions that a student added to a test's cell, at the same lines, without the test."""
    if theirs == ours or not (tree := parse(plain_python(theirs))):
        return ""
    lines, bound = theirs.split("\n"), read_cell(0, plain_python(ours)).binds
    kept = [""] * len(lines)
    for node in tree.body:
        if read_cell(0, ast.unparse(node)).binds - bound and not isinstance(
            node, ast.For | ast.With | ast.Try
        ):
            first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())]) - 1
            kept[first : node.end_lineno] = lines[first : node.end_lineno]
    return "\n".join(kept)
