"""Turns a notebook cell's IPython syntax into plain Python, line for line."""

import re

from grader.submission.syntax import parse
from grader.submission.tokens import end_of_statement

# These run their body once, in the notebook's own namespace. `%%timeit` does not.
_KEEPS_BODY = re.compile(r"%%(time|capture|prun)(\s|$)")
_TIMED = re.compile(r"(?P<target>[\w\s.,*()\[\]]+=\s*)?%time\s+(?:--no-raise-error\s+)?(?P<code>\S.*)")
_MAGIC = re.compile(
    r"""[%!?]                                           # %matplotlib, !ls, ?f
    | [\w\s.,*()\[\]]+ = \s* (?: ! | %[A-Za-z] )        # x = !ls
    | [\w.*\[\]()]+ \?\?? \s* $                         # f?
    | (?:pip|conda) \s+ (?:install|uninstall|list|show|freeze) \b
    | get_ipython\(\)\.(?:system|run_line_magic|magic)\(.*\) \s* $
    """,
    re.VERBOSE,
)
# No sandbox has these, and their failure would take with it the other imports of the cell. An indented one
# is left alone, as it may be how the notebook asks where it runs.
_NOTEBOOK_IMPORT = re.compile(
    r"^(?:from (?:IPython|google\.colab)\b[\w.]* import [\w, *]+|import (?:IPython|google\.colab)\b[\w. ]*)"
    r"(?:#.*)?$",
    re.MULTILINE,
)


def plain_python(cell: str) -> tuple[str, list[str]]:
    """The cell with as many lines as before, and the lines that were skipped."""
    if "get_ipython" not in cell and not _NOTEBOOK_IMPORT.search(cell) and parse(cell):
        return cell, []
    lines = _without_margin(cell.split("\n"))
    for index, line in enumerate(lines):
        if _KEEPS_BODY.match(line):
            lines[index] = ""
        elif line.startswith("%%"):
            return "\n" * (len(lines) - 1), [line.strip()]
        elif line.strip() and not line.startswith("#"):
            break
    return _without_line_magics(_without_margin(lines))


def _without_margin(lines: list[str]) -> list[str]:
    """IPython lets a whole cell be indented."""
    first = next((line for line in lines if line.strip() and not line.lstrip().startswith("#")), "")
    return [line.removeprefix(_indent(first)) for line in lines]


def _without_line_magics(lines: list[str]) -> tuple[str, list[str]]:
    """Only a line that starts a statement can be a magic."""
    cell, plain, skipped = "\n".join(lines), [], []
    at = number = 0
    while number < len(lines):
        line = lines[number]
        indent, text = _indent(line), line.lstrip()
        if timed := _TIMED.match(text):
            text = (timed["target"] or "") + timed["code"]
        if _MAGIC.match(text) or _NOTEBOOK_IMPORT.match(indent + text):
            skipped.append(text.strip())
            last = number
            while lines[last].endswith("\\") and last + 1 < len(lines):
                last += 1
            end = at + len("\n".join(lines[number : last + 1]))
            plain.append((f"{indent}pass" if indent else "") + "\n" * (last - number))
        else:
            end = end_of_statement(cell, at)
            plain.append(indent + text + cell[at + len(line) : end])
        at, number = end + 1, number + cell.count("\n", at, end) + 1
    return "\n".join(plain), skipped


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
