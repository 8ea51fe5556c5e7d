"""Finds the regions between BEGIN and END markers. Whatever looks like a marker and is none is an error."""

import re
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from grader.challenge.master.cells import SavedCell

SOLUTION, HIDDEN_TESTS, MARK_SCHEME = "SOLUTION", "HIDDEN TESTS", "MARK SCHEME"
_OPENING = ("BEGIN", "START")
_MOST_SLIPS = 3
_OTHER_WORDS = {
    SOLUTION: "SOL|SOLN|SOLUTIONS?",
    HIDDEN_TESTS: "HIDDEN|HIDE|SECRET|PRIVATE",
    MARK_SCHEME: "SCHEME|RUBRIC",
}


class MarkedLine(NamedTuple):
    text: str
    region: str | None
    """The innermost one that it lies in, or opens or closes."""
    marker: str | None = None
    """BEGIN or END."""

    @property
    def indent(self) -> str:
        return self.text[: len(self.text) - len(self.text.lstrip())]


def read_regions(cell: SavedCell, text: str, names: Collection[str]) -> list[MarkedLine]:
    marker = re.compile(rf"(BEGIN|END) ({'|'.join(names)})")
    lines: list[MarkedLine] = []
    opened: list[str] = []
    for line in text.split("\n"):
        if not (found := marker.search(line)):
            if not opened:
                refuse_near_marker(cell, line)
            lines.append(MarkedLine(line, opened[-1] if opened else None))
            continue
        word, name = found.groups()
        if word == "BEGIN" and name in opened:
            raise cell.error(f"BEGIN {name} comes twice, with no END {name} between.")
        last = next((each for each in reversed(lines) if each.text.strip()), None)
        # Nothing lies between the two, so no BEGIN is missing.
        if word == "END" and last and (last.marker, last.region) == (word, name):
            lines.append(MarkedLine(line, name, word))
            continue
        if word == "END" and opened[-1:] != [name]:
            raise cell.error(
                f"BEGIN {opened[-1]} has no END {opened[-1]}."
                if opened
                else f"END {name} has no BEGIN {name} before it."
            )
        lines.append(MarkedLine(line, name, word))
        opened = [*opened, name] if word == "BEGIN" else opened[:-1]
    if opened:
        raise cell.error(f"BEGIN {opened[-1]} has no END {opened[-1]}.")
    return lines


def refuse_near_marker(cell: SavedCell, line: str) -> None:
    """Raises ChallengeError if the line looks like a misspelt BEGIN, which would leak its region.

    A misspelt END leaves its region open, which is an error already.
    """
    for words in _candidates(cell, line):
        for name in (SOLUTION, HIDDEN_TESTS, MARK_SCHEME):
            spellings = [form for word in _OPENING for form in (f"{word} {name}", f"{name} {word}")]
            if any(resembles(words, spelling) for spelling in spellings) or _rewords(words, name):
                raise cell.error(
                    f"`{line.strip()}` looks like the marker BEGIN {name}, but is not one here. "
                    "Correct it, or word it otherwise."
                )


def _rewords(text: str, name: str) -> bool:
    """Whether a few words say the marker in other terms, as `BEGIN HIDDEN` does. A sentence does not."""
    words = re.findall("[A-Z]+", text.upper())
    return (
        2 <= len(words) <= 4
        and words[0] in _OPENING
        and {"A", "THE", "YOUR", "WITH"}.isdisjoint(words)
        and any(re.fullmatch(_OTHER_WORDS[name], word) for word in words)
    )


def _candidates(cell: SavedCell, line: str) -> Iterator[str]:
    """The parts of a line that may be a marker: its comment or whole text, and any run of capitals."""
    yield line.partition("#")[2] if cell.kind == "code" and line.lstrip()[:1].isalnum() else line
    yield from re.findall(r"[A-Z][A-Z _-]{8,}", line)


def resembles(words: str, marker: str) -> bool:
    """Whether the words are the marker's, but for case, punctuation and a slip or two in each."""
    letters = re.sub("[^A-Z]", "", words.upper())
    first, _, rest = marker.partition(" ")
    if abs(len(letters) - len(marker.replace(" ", ""))) > _MOST_SLIPS:
        return False
    if not rest:
        return SequenceMatcher(None, letters, first).ratio() >= 0.78
    cuts = range(len(first) - 1, len(first) + _MOST_SLIPS + 1)
    return any(resembles(letters[:cut], first) and resembles(letters[cut:], rest) for cut in cuts)
