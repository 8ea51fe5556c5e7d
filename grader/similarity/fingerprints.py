"""Reduces a submission to fingerprints: hashes of its parts, each with the lines that it covers.

Python's own `hash` makes them, so they can be compared only within one process.
"""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from grader.challenge.model import Challenge
from grader.similarity.normal_form import UNORDERED, LinePlace, Statement, Term, Variable, normal_form, walk
from grader.similarity.simplify import simplify
from grader.submission.magics import plain_python
from grader.submission.model import Submission
from grader.submission.starter import defined_names
from grader.submission.syntax import parse_any_version

_BARE_LINES = ("", "else:", "finally:")
_MAX_REPEATS = 50
"""The most places kept for one line or statement, so that a file of repeats takes no longer."""


class Piece(NamedTuple):
    """A file or a notebook's cell."""

    name: str
    text: str
    is_cell: bool = False


@dataclass
class Fingerprints:
    structure: dict[int, Sequence[LinePlace]] = field(default_factory=dict)
    """Hashes of the normal form. One for part of a statement covers no line."""
    text: dict[int, Sequence[LinePlace]] = field(default_factory=dict)
    """Hashes of each line as it was written, with its names and comments."""
    outlines: set[int] = field(default_factory=set)
    """Hashes of each top-level function, class or loop as it was written, but for names and values."""
    leftovers: set[int] = field(default_factory=set)
    """Hashes of the statements that the normal form does without, such as a needless `continue`."""


def pieces_of(submission: Submission) -> list[Piece]:
    """The code that is graded, without files that the starter supplied."""
    pieces = []
    for path, content in sorted(submission.files.items()):
        if path.endswith(".py") and path not in submission.supplied | submission.unused:
            name = submission.shown_name(path)
            if path in submission.cells:
                pieces += [Piece(f"{name}, cell {n}", code, True) for n, code in submission.cells[path]]
            else:
                pieces.append(Piece(name, content.decode(errors="replace")))
    return [piece for piece in pieces if piece.text.strip()]


class Fingerprinter:
    """Makes the fingerprints of one challenge's submissions, leaving out its starter."""

    def __init__(self, challenge: Challenge) -> None:
        code = challenge.starter.code.values()
        starter = [Piece("", text, True) for each in code for _, text in each.cells or [(0, each.source)]]
        self._fixed = {
            *(name for names in challenge.names.values() for name in names),
            *(name for each in code for name in defined_names(each)),
            *(name for each in code for name in re.findall(r"\bdef +(\w+)", each.text)),
        }
        self._task_prints = any("print(" in source for *_, source in challenge.reference.sources())
        self._given = Fingerprints()
        self._given = self.of(starter)

    def is_given(self, line: str) -> bool:
        return _hash_line(line) in self._given.text

    def of(self, pieces: Sequence[Piece]) -> Fingerprints:
        found, own = Fingerprints(), set()
        for index, piece in enumerate(pieces):
            for number, line in enumerate(piece.text.split("\n"), 1):
                if line.strip() not in _BARE_LINES and (key := _hash_line(line)) not in self._given.text:
                    own.add((index, number))
                    found.text[key] = [*found.text.get(key, ())[:_MAX_REPEATS], (index, number)]
        trees = {
            index: tree
            for index, piece in enumerate(pieces)
            if (tree := parse_any_version(plain_python(piece.text) if piece.is_cell else piece.text))
        }
        try:
            statements = normal_form(trees, self._fixed)
            simplify(statements, task_prints=self._task_prints)
            structure = _Structure(statements, own).found
            found.leftovers = self._leftovers(trees, own - {kept.lines[0] for kept in walk(statements)})
        except RecursionError:
            trees, structure = {}, {}
        # Code that cannot be parsed has only its text to go by.
        structure |= {hash((key,)): lines for key, lines in found.text.items() if lines[0][0] not in trees}
        found.structure = {key: lines for key, lines in structure.items() if key not in self._given.structure}
        compound = (top for tree in trees.values() for top in tree.body if hasattr(top, "body"))
        found.outlines = {hash((self._place(top), _outline(top))) for top in compound} - self._given.outlines
        return found

    def _leftovers(self, trees: Mapping[int, ast.Module], lines: set[LinePlace]) -> set[int]:
        """Hashes the statements that start on `lines` by their outline, their function and their number."""
        counts = Counter(
            (self._place(top), type(node) if hasattr(node, "body") else _outline(node))
            for index, tree in trees.items()
            for top in tree.body
            for node in ast.walk(top)
            if isinstance(node, ast.stmt) and (index, node.lineno) in lines
        )
        return {hash((kind, n)) for kind, times in counts.items() for n in range(min(times, _MAX_REPEATS))}

    def _place(self, top: ast.stmt) -> str:
        """The name of a function or class, if the task prescribes it."""
        name = getattr(top, "name", "")
        return name if name in self._fixed else ""


class _Structure:
    """Fingerprints each expression, each statement in its surroundings, and each block in any order."""

    def __init__(self, top: list[Statement], own: set[LinePlace]) -> None:
        self.found: dict[int, Sequence[LinePlace]] = {}
        self._own = own
        statements = list(walk(top))
        positions = {v: n for s in statements if s.term[0] == "Function" for n, v in enumerate(s.sets, 1)}
        self._shapes = {s: _hash_term(s.term, positions, []) for s in statements}
        # In place of its name, a variable is known by the statements that set it.
        setters = defaultdict(set)
        for statement in statements:
            for position, variable in enumerate(statement.sets):
                setters[variable].add((self._shapes[statement], position))
        self._roles = {variable: hash(frozenset(shapes)) for variable, shapes in setters.items()}
        self._block(top, 0, 0)

    def _block(self, block: list[Statement], parent: int, path: int) -> tuple[int, list[LinePlace]]:
        hashes, covered = [], []
        for statement in block:
            shape, parts = self._shapes[statement], list[int]()
            whole = _hash_term(statement.term, self._roles, parts)
            if lines := [line for line in statement.lines if line in self._own]:
                self.found |= {part: () for part in parts if part not in self.found}
                for key in whole, hash((parent, shape)), hash((path, shape, "path")):
                    self.found[key] = [*self.found.get(key, ())[:_MAX_REPEATS], *lines]
            for branch, inner in enumerate(statement.blocks):
                inner_hash, inner_lines = self._block(
                    inner, hash((shape, branch)), hash((path, shape, branch))
                )
                whole, lines = hash((whole, inner_hash)), lines + inner_lines
            if statement.blocks and lines:
                self.found[whole] = lines
            hashes.append(whole)
            covered += lines
        return hash(tuple(sorted(hashes))), covered


def _hash_term(term: Term, variables: Mapping[Variable, int], parts: list[int]) -> int:
    """Hashes a term, and adds the hash of each of its expressions to `parts`."""
    if isinstance(term, Variable):
        return variables.get(term, 0)
    if isinstance(term, str):
        return hash(term)
    operands = [_hash_term(operand, variables, parts) for operand in term[1:]]
    parts.append(hash((term[0], *(sorted(operands) if term[0] in UNORDERED else operands))))
    return parts[-1]


def _outline(node: ast.AST) -> int:
    return hash(tuple(map(type, ast.walk(node))))


def _hash_line(line: str) -> int:
    """Hashes a line without its spaces, and a starter's `def f(): ...` as `def f():`."""
    return hash("".join(line.split()).removesuffix("..."))
