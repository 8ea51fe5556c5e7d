"""The code cells of a Jupyter notebook."""

import json
import re
from typing import Any

from grader.errors import Rejected
from grader.submission import limits
from grader.submission.magics import plain_python
from grader.submission.syntax import parse_any_version

_MAX_NOTES = 10
_FUTURE_IMPORT = re.compile(r"^from __future__ import [\w, ]+(?:#.*)?$", re.MULTILINE)


def read_cells(path: str, content: bytes) -> tuple[list[tuple[int, str]], list[str]]:
    """(number, plain Python) for each code cell, and notes on skipped lines. Text cells are numbered too."""
    try:
        sources = _code_cells(json.loads(content))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Rejected(
            f"{path} is not a readable notebook. Open it in Jupyter, save it again and hand that in."
        ) from None
    if sum(len(source) + 1 for _, source in sources) > limits.MAX_CODE_MEGABYTES << 20:
        raise limits.too_much_code()
    cells, notes = [], []
    for number, source in sources:
        code, skipped = plain_python(source)
        cells.append((number, code))
        notes += [f"Cell {number}: skipped `{line[:60]}`, which only a notebook can run." for line in skipped]
    if len(notes) > _MAX_NOTES:
        notes[_MAX_NOTES:] = [f"{len(notes) - _MAX_NOTES} more such lines were skipped."]
    return cells, notes


def join_cells(cells: list[tuple[int, str]]) -> str:
    """The cells that parse, as one script."""
    script = "".join(code.removesuffix("\n") + "\n\n" for _, code in cells if parse_any_version(code))
    # Any cell may start with one of these; in a script they must come first.
    futures = "".join(f"{line}\n" for line in _FUTURE_IMPORT.findall(script))
    return futures + _FUTURE_IMPORT.sub("", script)


def _code_cells(notebook: Any) -> list[tuple[int, str]]:
    if "worksheets" in notebook:
        notebook = _upgrade(notebook)
    return [
        (number, re.sub(r"\r\n?", "\n", "".join(cell["source"])).encode(errors="replace").decode())
        for number, cell in enumerate(notebook["cells"], start=1)
        if cell["cell_type"] == "code"
    ]


def _upgrade(notebook: Any) -> Any:
    # Importing nbformat takes longer than grading does, and only formats before 4 need it.
    import nbformat

    try:
        return nbformat.reads(json.dumps(notebook), as_version=4)  # type: ignore[no-untyped-call]
    except nbformat.ValidationError as error:
        raise ValueError(error) from None
