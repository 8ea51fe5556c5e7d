"""The student's work for a page: code, with the lines that failures point at marked, and notebooks whole.

The browser colours the code (templates/report.js): Pygments takes several times as long as a whole page.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from markupsafe import Markup, escape

from grader.formats.escaping import one_line
from grader.formats.outline import OutlineEntry
from grader.report import Comment
from grader.submission.model import Submission
from grader.submission.notebook import all_cells
from grader.submission.unpack import is_data

if TYPE_CHECKING:
    from grader.formats.notebook_html import NotebookHtml

MAX_CHARACTERS = 300_000
"""Of code."""
_MOST_PARTS = 2000
_NOTE_LENGTH = 160
_TEXTS, _PICTURES = (".md", ".txt"), (".png", ".jpg", ".jpeg", ".svg")
_NOTHING = Markup()
Cell = Mapping[str, Any]
Anchors = dict[tuple[str, int | None, int], str]
"""The ids of the marked lines, by file, cell and line."""


@dataclass(slots=True)
class Part:
    """A file or a cell."""

    file: str
    cell: int | None
    lines: Markup = _NOTHING
    text: Markup = _NOTHING
    saved: Markup = _NOTHING
    """The outputs that the notebook came with."""
    ours: Markup = _NOTHING
    cut: bool = False
    comments: Sequence[str] = ()
    """Those that are on none of its lines."""


class Listing:
    """A submission's files and cells as HTML, with comments and the lines that `entries` point at marked.

    The entries are those of the view being shown, so a hidden case cannot mark a student's page.
    """

    def __init__(
        self,
        submission: Submission | None,
        entries: Iterable[OutlineEntry],
        comments: Iterable[Comment] = (),
        *,
        wanted: Callable[[str, int | None], bool] = lambda file, cell: True,
        our_outputs: Mapping[tuple[str, int | None], Any] = {},
    ) -> None:
        """`wanted` and `our_outputs` are keyed by a file's shown name and a cell's number."""
        self._notes: dict[tuple[str, int | None], dict[int, str]] = {}
        self.anchors: Anchors = {}
        for entry in entries:
            for fact in entry.facts:
                for frame in fact.frames:
                    notes = self._notes.setdefault((frame.file, frame.cell), {})
                    if not notes.get(frame.line):
                        innermost = frame is fact.frames[-1]
                        notes[frame.line] = (entry.text or entry.title) if innermost else ""
        self._comments: dict[tuple[str | None, int | None], dict[int | None, list[str]]] = {}
        for each in comments:
            self._comments.setdefault((each.file, each.cell), {}).setdefault(each.line, []).append(each.text)
        self.parts: list[Part] = []
        self._room = MAX_CHARACTERS
        self._files = submission.files if submission else {}
        for file, number, cell in _pieces(submission) if submission else ():
            if len(self.parts) == _MOST_PARTS:
                self.parts.append(Part(file, None, cut=True))
                break
            if wanted(file, number):
                self.parts.append(self._part(file, number, cell, our_outputs.get((file, number))))

    @cached_property
    def _html(self) -> "NotebookHtml":
        # Most submissions are scripts, and need not load Markdown.
        from grader.formats.notebook_html import NotebookHtml

        return NotebookHtml(self._files)

    def _part(self, file: str, number: int | None, cell: Cell, ours: Any) -> Part:
        part = Part(file, number, comments=self._comments.get((file, number), {}).get(None, ()))
        if cell["cell_type"] != "code":
            part.text = self._html.text(cell)
            return part
        part.cut = len(cell["source"]) > self._room
        part.lines = self._lines(part, cell["source"][: self._room])
        self._room = max(self._room - len(cell["source"]), 0)
        if cell.get("outputs") or ours:
            part.saved, part.ours = self._html.outputs(cell.get("outputs")), self._html.outputs(ours)
        return part

    def _lines(self, part: Part, code: str) -> Markup:
        lines = str(escape(code.removesuffix("\n"))).split("\n")
        tags = ["<span>"] * len(lines)
        for number, note in self._notes.get((part.file, part.cell), {}).items():
            if 1 <= number <= len(lines):
                anchor = self.anchors[part.file, part.cell, number] = f"code-{len(self.parts)}-{number}"
                shown = f' data-note="{escape(one_line(note)[:_NOTE_LENGTH])}"' if note else ""
                tags[number - 1] = f'<span id="{anchor}" class="marked"{shown}>'
        for line, texts in self._comments.get((part.file, part.cell), {}).items():
            if line and line <= len(lines):
                said = escape("\n".join(texts))
                tags[line - 1] = f'{tags[line - 1][:-1]} data-comment="{said}">'
        return Markup("".join([f"{tag}{line}\n</span>" for tag, line in zip(tags, lines, strict=True)]))


def not_listed(submission: Submission) -> list[str]:
    """The student's own files that no page can show, such as a PDF."""
    own = (path for path in submission.files if path not in submission.supplied and not is_data(path))
    return [path for path in own if not path.lower().endswith((".py", *_TEXTS, *_PICTURES))]


def _pieces(submission: Submission) -> Iterator[tuple[str, int | None, Cell]]:
    """(shown name, cell number, cell) for each thing to list. A file is a cell without a number."""
    for path in sorted({*submission.files, *submission.notebooks}):
        name = submission.shown_name(path)
        if path in submission.notebooks:
            cells = enumerate(all_cells(submission.notebooks[path]), start=1)
            yield from ((name, n, cell) for n, cell in cells if cell["source"].strip() or cell.get("outputs"))
        elif path in submission.cells:
            yield from ((name, n, _cell("code", code)) for n, code in submission.cells[path] if code.strip())
        elif path.endswith(".py"):
            yield name, None, _cell("code", submission.files[path].decode(errors="replace"))
        elif path in submission.supplied or is_data(path):
            continue
        elif path.lower().endswith(_TEXTS):
            kind = "markdown" if path.lower().endswith(".md") else "raw"
            yield name, None, _cell(kind, submission.files[path].decode("utf-8-sig", "replace"))
        elif path.lower().endswith(_PICTURES):
            yield name, None, _cell("markdown", f"![]({quote(path)})")


def _cell(kind: str, source: str) -> Cell:
    return {"cell_type": kind, "source": source}
