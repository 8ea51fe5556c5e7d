"""Faults in a submission as a whole, each said once."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from functools import lru_cache

from grader.report import Frame, Problem
from grader.submission.model import Submission
from sandbox.protocol import Line, RunFacts, Suite


def own_frames(lines: list[Line], submission: Submission) -> list[Frame]:
    """The code is quoted from what was handed in, not from what its process says."""
    frames = []
    for line in lines:
        path, cell = line["file"], line["cell"]
        if path in submission.files:
            cells = dict(submission.cells.get(path, []))
            source = cells.get(cell, "") if cell else submission.files[path].decode(errors="replace")
            code = "".join(source.split("\n")[line["line"] - 1 : line["line"]]).strip()
            frames.append(
                Frame(
                    file=submission.shown_name(path),
                    line=line["line"],
                    cell=cell,
                    function=None if line["function"] == "<module>" else line["function"],
                    code=code[:300],
                )
            )
    return frames


def load_problems(facts: RunFacts, submission: Submission) -> list[Problem]:
    problems: list[Problem] = []
    for failure in facts["load_failures"]:
        cell = failure["cell"]
        problem = Problem(
            kind="cell" if cell else "syntax" if failure["syntax"] else "import",
            message=f"Cell {cell} failed. {failure['message']}" if cell else failure["message"],
            traceback=own_frames(failure["traceback"], submission),
        )
        # Each module that imports a broken one fails at the same place.
        if not any(
            (p.message, p.traceback[-1:]) == (problem.message, problem.traceback[-1:]) for p in problems
        ):
            problems.append(problem)
    return problems


def missing_names(facts: RunFacts, suite: Suite) -> Iterator[Problem]:
    """Names that the tests use and the student was told of."""
    unloaded = {failure["module"] for failure in facts["load_failures"] if not failure["cell"]}
    for module, defined in facts["defined"].items():
        expected = suite["names"][module]
        for name in [] if module in unloaded else sorted(set(expected) - set(defined)):
            tests = (code for path, code in suite["files"].items() if path.endswith(".py") and "test" in path)
            if any(name in _names_taken_from(module, code) for code in tests):
                others = {other.lower(): other for other in defined if other not in expected}
                close = get_close_matches(name.lower(), others, n=1)
                advice = f" It defines `{others[close[0]]}`: did you mean `{name}`?" if close else ""
                yield Problem(kind="missing_name", message=f"Your code does not define `{name}`.{advice}")


@lru_cache(maxsize=32)
def _names_taken_from(module: str, source: bytes) -> set[str]:
    nodes: list[ast.AST] = []
    with suppress(SyntaxError, ValueError):
        nodes = list(ast.walk(ast.parse(source)))
    imported = {
        a.name for n in nodes if isinstance(n, ast.ImportFrom) and n.module == module for a in n.names
    }
    aliases = {
        a.asname or a.name for n in nodes if isinstance(n, ast.Import) for a in n.names if a.name == module
    }
    attributes = {n.attr for n in nodes if isinstance(n, ast.Attribute) and ast.unparse(n.value) in aliases}
    starred = {n.id for n in nodes if isinstance(n, ast.Name)} if "*" in imported else set()
    return imported | attributes | starred
