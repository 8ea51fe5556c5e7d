"""The student's code for a page, with the lines that failures point at marked.

The browser colours it (templates/report.js): Pygments takes several times as long as a whole page.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from markupsafe import Markup, escape

from grader.formats.escaping import one_line
from grader.formats.outline import Entry
from grader.report import Frame
from grader.submission.model import Submission

MAX_CHARACTERS = 300_000
_NOTE_LENGTH = 160


@dataclass(slots=True)
class Source:
    name: str
    lines: Markup
    cut: bool


class Listing:
    """Marks come from the entries of the view being shown, so a hidden case cannot mark a student's page."""

    def __init__(self, submission: Submission | None, entries: Iterable[Entry]) -> None:
        self._notes: dict[tuple[str, int | None], dict[int, str]] = {}
        self._anchors: dict[tuple[str, int | None, int], str] = {}
        for entry in entries:
            for fact in entry.facts:
                for frame in fact.frames:
                    notes = self._notes.setdefault((frame.file, frame.cell), {})
                    if not notes.get(frame.line):
                        innermost = frame is fact.frames[-1]
                        notes[frame.line] = (entry.text or entry.title) if innermost else ""
        self.sources: list[Source] = []
        room = MAX_CHARACTERS
        for file, cell, code in _pieces(submission) if submission else ():
            self.sources.append(self._source(file, cell, code, max(room, 0)))
            room -= len(code)

    def anchor(self, frame: Frame) -> str | None:
        return self._anchors.get((frame.file, frame.cell, frame.line))

    def _source(self, file: str, cell: int | None, code: str, room: int) -> Source:
        lines = str(escape(code[:room].removesuffix("\n"))).split("\n")
        tags = ["<span>"] * len(lines)
        for number, note in self._notes.get((file, cell), {}).items():
            if 1 <= number <= len(lines):
                anchor = self._anchors[file, cell, number] = f"code-{len(self.sources)}-{number}"
                shown = f' data-note="{escape(one_line(note)[:_NOTE_LENGTH])}"' if note else ""
                tags[number - 1] = f'<span id="{anchor}" class="marked"{shown}>'
        html = "".join([f"{tag}{line}\n</span>" for tag, line in zip(tags, lines, strict=True)])
        return Source(file if cell is None else f"{file}, cell {cell}", Markup(html), len(code) > room)


def _pieces(submission: Submission) -> Iterator[tuple[str, int | None, str]]:
    for path, content in sorted(submission.files.items()):
        name = submission.shown_name(path)
        if path in submission.cells:
            yield from ((name, cell, code) for cell, code in submission.cells[path] if code.strip())
        elif path.endswith(".py"):
            yield name, None, content.decode(errors="replace")
