"""Keeps a student's text from acting on a terminal, an XML parser or a CI runner."""

import re
from collections.abc import Iterable

# Controls other than tab and newline, line separators, direction overrides, and what is not a character.
_ACTIVE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")

# GitHub's runner compares strings by culture, which may skip invisible characters: so do we.
_COMMAND = re.compile(r"^([^!-~\n]*)(?=:[^\x00-\x7f]*:)", re.MULTILINE)
_LEGACY_COMMAND = re.compile(r"(#[^\x00-\x7f]*#[^\x00-\x7f]*)\[")


def visible(text: str) -> str:
    """Spells out, as Python would, each character that would do something in place of being shown."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return visible(text).replace("\n", " ")


def without_commands(text: str, bracket: str = r"\x5b", colon_guard: str = "\\") -> str:
    """Breaks up `::command::` and `##[command]`. Apply it last: wrapping makes new starts of lines.

    `bracket` is how the format spells `[`. The default keeps the value of a pasted Python string.
    """
    if text.isascii() and "::" not in text and "##[" not in text:
        return text
    text = _COMMAND.sub(lambda found: found[1] + colon_guard, text)
    return _LEGACY_COMMAND.sub(lambda found: found[1] + bracket, text)


def safe_lines(lines: Iterable[str]) -> str:
    """Joins lines for a terminal or a CI log. No text in one can start another, or a command."""
    return without_commands("\n".join(map(one_line, lines)))
