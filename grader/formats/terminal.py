"""The report as text. It is laid out here, and rich is loaded only to colour it on a terminal."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator
from typing import TextIO

from grader.formats.escaping import one_line, visible, without_commands
from grader.formats.outline import Fact, Outline, OutlineEntry, Section, outline
from grader.report import AnyReport

StyledLine = list[tuple[str, str]]
"""Pieces of text, each with a rich style."""

WIDTH = 80
_SCREEN = 24
_PASSES_LISTED = 8
_LABEL_WIDTH = 12
_COLOURS = {"good": "green", "bad": "red", "plain": "yellow"}
_FACT_STYLES = {"hint": "yellow", "verdict": "bold"}
_PLAIN_MARKS = {"good": "+ ", "bad": "x ", "plain": ""}
_MARKS = {"good": "✓ ", "bad": "✗ ", "plain": ""}


def render(report: AnyReport) -> str:
    return outline_text(outline(report))


def outline_text(content: Outline) -> str:
    return _plain(_Layout().report(content))


def entry_text(entry: OutlineEntry) -> str:
    """An entry's message and facts, for formats that carry plain text under a title of their own."""
    return _plain(_Layout().body(entry, indent=0)).strip("\n")


def print_report(report: AnyReport, file: TextIO | None = None) -> None:
    file = file or sys.stdout
    encoding = getattr(file, "encoding", None) or "utf-8"

    def encodable(text: str) -> str:
        return text.encode(encoding, "backslashreplace").decode(encoding)

    if not file.isatty():
        file.write(encodable(render(report)))
        return

    from rich.console import Console
    from rich.text import Text

    width = max(40, min(shutil.get_terminal_size().columns, 100))
    layout = _Layout(width, _MARKS if encodable("✓✗") == "✓✗" else _PLAIN_MARKS)
    lines = [
        Text.assemble(*((encodable(without_commands(text)), style) for text, style in line))
        for line in layout.report(outline(report))
    ]
    # Soft wrapping leaves a long value to the terminal, so that it is copied as one line.
    Console(file=file).print(Text("\n").join(lines), soft_wrap=True)


def _plain(lines: Iterable[StyledLine]) -> str:
    return without_commands("".join("".join(text for text, _ in line) + "\n" for line in lines))


class _Layout:
    def __init__(self, width: int = WIDTH, marks: dict[str, str] = _PLAIN_MARKS) -> None:
        self.width = width
        self.marks = marks

    def report(self, content: Outline) -> list[StyledLine]:
        score = [(content.headline, f"bold {_COLOURS[content.tone]}")]
        lines = [*self.prose(content.title, 0, "bold"), score]
        for remark in content.remarks:
            lines += self.prose(remark, 0)
        for section in content.sections:
            lines += [[], [(section.heading, "bold")], [("-" * len(section.heading), "dim")]]
            lines += self.section(section)
        if len(lines) > _SCREEN:  # The top has scrolled away.
            advice = [(". Read from the top.", "")] if content.tone == "bad" else []
            lines += [[], score + advice]
        return lines

    def section(self, section: Section) -> Iterator[StyledLine]:
        entries = section.entries
        listed = max(_PASSES_LISTED, sum(bool(entry.text) for entry in entries))
        if section.key == "passed" and len(entries) > listed + 1:
            entries = [*entries[:listed], OutlineEntry(f"and {len(entries) - listed} more", tone="good")]
        spaced = False
        for entry in entries:
            lines = [*self.heading(entry), *self.body(entry, indent=2 if entry.title else 0)]
            if spaced:
                yield []
            yield from lines
            spaced = section.key == "first" or (len(lines) > 3 and not entry.brief)

    def heading(self, entry: OutlineEntry) -> Iterator[StyledLine]:
        if not entry.title:
            return
        mark = self.marks[entry.tone]
        style = "" if entry.tone == "good" else "bold"
        lines = list(self.prose(one_line(entry.title), len(mark), style))
        lines[0][0] = (mark, _COLOURS[entry.tone])
        if entry.status:
            status = f"  ({entry.status})"
            if sum(len(text) for text, _ in lines[-1]) + len(status) > self.width:
                lines.append([])
            lines[-1].append((status, "dim"))
        yield from lines

    def body(self, entry: OutlineEntry, indent: int) -> Iterator[StyledLine]:
        if entry.text:
            yield from self.prose(entry.text, indent)
        for fact in entry.facts:
            if not entry.brief or fact.kind == "hint":
                yield from self.fact(fact, indent)

    def fact(self, fact: Fact, indent: int) -> Iterator[StyledLine]:
        if fact.kind == "paste":  # At the margin, as Python refuses an indented line.
            yield []
            yield from ([(line, "cyan")] for line in visible(fact.text).split("\n"))
            yield []
            return
        margin = indent + _LABEL_WIDTH
        if fact.kind == "code":
            lines = [[(" " * margin, ""), (line, "")] for line in visible(fact.text).split("\n")]
        else:
            lines = list(self.prose(fact.text, margin, _FACT_STYLES.get(fact.kind, "")))
        lines[0][0] = (f"{' ' * indent}{fact.label}:".ljust(margin), "dim")
        yield from lines

    def prose(self, text: str, indent: int, style: str = "") -> Iterator[StyledLine]:
        room = self.width - indent
        for line in visible(text).split("\n"):
            parts = [line]
            if len(line) > room:
                parts = textwrap.wrap(line, room, break_long_words=False, break_on_hyphens=False) or [""]
            yield from ([(" " * indent, ""), (part, style)] for part in parts)
