"""Turns a notebook cell's IPython syntax into plain Python, line for line."""

import re

from grader.submission.syntax import parse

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
_TOKEN = re.compile(r"""\\.|\\$|'''|\"\"\"|['"#()\[\]{}]""")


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
    plain, skipped = [], []
    statement, magic_continues = _Statement(), False
    for line in lines:
        if magic_continues:
            magic_continues, line = line.endswith("\\"), ""
        elif not statement.is_open:
            indent, text = _indent(line), line.lstrip()
            if timed := _TIMED.match(text):
                text = (timed["target"] or "") + timed["code"]
                line = indent + text
            if _MAGIC.match(text) or _NOTEBOOK_IMPORT.match(line):
                skipped.append(text.strip())
                magic_continues, line = line.endswith("\\"), f"{indent}pass" if indent else ""
        statement.feed(line)
        plain.append(line)
    return "\n".join(plain), skipped


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


class _Statement:
    """Tells whether the next line continues a statement. `tokenize` gives up at the first magic."""

    def __init__(self) -> None:
        self._quote = ""
        self._brackets = 0
        self._backslash = False

    @property
    def is_open(self) -> bool:
        return bool(self._quote or self._brackets > 0 or self._backslash)

    def feed(self, line: str) -> None:
        self._backslash, position = False, 0
        while found := _TOKEN.search(line, position):
            token, position = found[0], found.end()
            if token == "\\":
                self._backslash = True
            elif self._quote:
                if token.startswith(self._quote):
                    position, self._quote = found.start() + len(self._quote), ""
            elif token == "#":
                break
            elif token[0] in "'\"":
                self._quote = token
            else:
                self._brackets += (token in "([{") - (token in ")]}")
        if len(self._quote) == 1 and not self._backslash:
            self._quote = ""
