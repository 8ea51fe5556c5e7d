"""The page of similar pairs: each side by side, with the lines that match marked."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from markupsafe import Markup, escape

from grader.formats.pages import document, fragment
from grader.similarity.comparison import CAUTION, ClassComparison
from grader.similarity.fingerprints import Fingerprints
from grader.similarity.normal_form import LinePlace
from grader.similarity.ranking import Pair

_MAX_CHARACTERS = 40_000
"""The most that is shown of each submission."""
_MOST_LISTED = 8
"""The most submissions of one group whose code is shown."""
_RARE_SHARE = 0.05


class StudentLabel(NamedTuple):
    name: str = ""
    link: str = ""


class _Match(NamedTuple):
    holders: int
    """The fewest submissions that have any shared fingerprint which covers the line."""
    partner: int
    """The same on the lines of the other side that it matches."""


def render(comparison: ClassComparison, people: Mapping[str, StudentLabel]) -> str:
    return document("similar", f"Similar work: {comparison.title}", body(comparison, people))


def body(comparison: ClassComparison, people: Mapping[str, StudentLabel]) -> Markup:
    size = len(comparison.ranking.students)
    rare = max(2, round(_RARE_SHARE * size))
    found = cache(lambda student: comparison.fingerprinter.of(comparison.code[student]))

    def sides(pair: Pair) -> Iterator[tuple[str, Iterator[tuple[str, Markup, bool]]]]:
        holders = comparison.ranking.holders(found(pair.a))
        shared = _shared(found(pair.a), found(pair.b), holders)
        for student in (pair.a, pair.b, *pair.others)[:_MOST_LISTED]:
            yield student, _listing(comparison, student, _matches(found(student), shared, holders), rare)

    return fragment(
        "similar.html",
        comparison=comparison,
        caution=CAUTION,
        rare=rare,
        sides=sides,
        most_listed=_MOST_LISTED,
        person=lambda student: people.get(student, StudentLabel()),
    )


def _shared(a: Fingerprints, b: Fingerprints, holders: Mapping[int, int]) -> list[int]:
    """The fingerprints that both have: the narrowest first, then the rarest."""
    ours, theirs = a.structure | a.text, b.structure | b.text
    shared = [key for key, lines in ours.items() if lines and theirs.get(key)]
    return sorted(shared, key=lambda key: (len(ours[key]) + len(theirs[key]), holders[key]))


def _matches(found: Fingerprints, shared: list[int], holders: Mapping[int, int]) -> dict[LinePlace, _Match]:
    covers = found.structure | found.text
    matches: dict[LinePlace, _Match] = {}
    for partner, key in enumerate(shared):
        for line in covers.get(key, ()):
            known = matches.get(line, _Match(holders[key], partner))
            matches[line] = _Match(min(known.holders, holders[key]), known.partner)
    return matches


def _listing(
    comparison: ClassComparison, student: str, matches: Mapping[LinePlace, _Match], rare: int
) -> Iterator[tuple[str, Markup, bool]]:
    """Each file or cell with work in it: its name, its lines and whether it is cut short."""
    room, is_given = _MAX_CHARACTERS, comparison.fingerprinter.is_given
    for index, piece in enumerate(comparison.code[student]):
        lines = piece.text[:room].rstrip().split("\n")
        if all(is_given(line) or not line.strip() for line in piece.text.split("\n")):
            continue
        html = []
        for number, line in enumerate(lines, 1):
            if match := matches.get((index, number)):
                kind = "rare" if match.holders <= rare else "common"
                marks = f' class="{kind}" data-holders="{match.holders}" data-partner="{match.partner}"'
            else:
                marks = ' class="given"' * is_given(line)
            html.append(f"<span{marks}>{escape(line)}\n</span>")
        room -= len(piece.text)
        yield piece.name, Markup("".join(html)), room < 0
        if room < 0:
            return
