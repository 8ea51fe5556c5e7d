"""Keeps the two copies of a mutable value alike, so that identity and changes in place cross.

Both ends number each list, dict, array or frame in the order in which it first crosses. It stays linked while
both ends hold it, and is compared at every turn. The cost of a call must not grow with all that crossed
before, so a large result is not linked, and old links remain only as far as they are quick to compare.
"""

from itertools import accumulate
from sys import getrefcount
from typing import Any

from sandbox.wire.arrays import RAW
from sandbox.wire.kinds import Kind, Parts

Link = list[Any]
"""[value, kind, what the value held when it last crossed]. A list, since a message may make a million."""

SMALL_BYTES = 16 << 10
SMALL_COUNT = 64
_MAX_KEPT = 20_000
_CALLS_FOR_ANY_LINK = 16
_WEIGHT_OF_OLD_LINKS = 1024


def _holders(link: Link) -> int:
    return getrefcount(link[0])


_ONLY_THE_LINK = _holders([[]])


def _weight(link: Link) -> int:
    """About how long it takes to compare, counted in list items."""
    kind: Kind = link[1]
    return 1024 if kind.snapshot else 32 + (len(link[2][1]) >> 6 if kind is RAW else len(link[2]))


def _remember(link: Link, parts: Parts) -> None:
    kind: Kind = link[1]
    if kind.snapshot:
        link[2] = kind.snapshot(link[0])
    elif kind is RAW and type(parts[1]) is memoryview and not parts[1].readonly:
        # These bytes are still the array's own.
        link[2] = (parts[0], bytes(parts[1]), *parts[2:])
    else:
        link[2] = parts


class Links:
    def __init__(self) -> None:
        self.next_number = 0
        self.numbers: dict[int, int] = {}
        """By the value's id."""
        self._lasting: dict[int, Link] = {}
        self._call_count = 0
        self._linked_at: dict[int, int] = {}
        self._calls: list[tuple[int, list[Link]]] = []
        """For each request not yet answered: its first number, and its links if it was large."""

    def find(self, number: int) -> Link:
        if number in self._lasting:
            return self._lasting[number]
        first, links = next(call for call in reversed(self._calls) if call[0] <= number)
        return links[number - first]

    def add(self, new: list[Link], size: int, *, request: bool, received: bool) -> None:
        """Takes in the values that one message carried for the first time."""
        first = self.next_number
        self.next_number += len(new)
        small = size <= SMALL_BYTES and len(new) <= SMALL_COUNT
        if request:
            self._calls.append((first, [] if small else new))
        if small or (request and received):
            for link in new:
                _remember(link, link[2])
        if small:
            for number, link in enumerate(new, first):
                self._link(number, link)

    def _link(self, number: int, link: Link) -> None:
        self._lasting[number] = link
        self._linked_at[number] = self._call_count
        self.numbers[id(link[0])] = number

    def answering(self) -> dict[int, int]:
        """The numbers of the large request being answered, by id."""
        first, links = self._calls[-1]
        return {id(link[0]): number for number, link in enumerate(links, first) if link[0] is not None}

    def kept(self) -> list[int]:
        """The values of the large request being answered that this end still holds. Lets go of the others."""
        first, links = self._calls[-1]
        numbers = []
        for number, link in enumerate(links, first):
            if link[0] is not None and _holders(link) > _ONLY_THE_LINK:
                numbers.append(number)
            else:
                # A container comes before its contents, which must not seem held by it.
                link[0] = link[2] = None
        return numbers[:_MAX_KEPT]

    def end_call(self, kept: list[int]) -> None:
        first, links = self._calls.pop()
        self._call_count += not self._calls
        for number in kept[:_MAX_KEPT]:
            link = links[number - first]
            self._link(number, link)
            _remember(link, link[1].split(link[0]))

    def changes(self, *, answer: bool) -> list[tuple[int, Parts]]:
        links = list(self._lasting.items())
        if answer:
            links += enumerate(self._calls[-1][1], self._calls[-1][0])
        return [
            (number, kind.split(value))
            for number, (value, kind, before) in links
            if not kind.is_unchanged(value, before)
        ]

    def sent(self, number: int, parts: Parts) -> None:
        if number in self._lasting:
            _remember(self._lasting[number], parts)

    def apply(self, number: int, parts: Parts) -> None:
        link = self.find(number)
        link[1].fill(link[0], parts)
        _remember(link, parts)

    def unwanted(self, *, outermost: bool) -> list[int]:
        """Links to end: those of values that this end has let go of, and any past the budget."""
        numbers = [number for number, link in self._lasting.items() if _holders(link) <= _ONLY_THE_LINK]
        if outermost and len(numbers) < len(self._lasting):
            young = self._call_count - _CALLS_FOR_ANY_LINK
            old = sorted((_weight(self._lasting[n]), n) for n, at in self._linked_at.items() if at < young)
            totals = accumulate(weight for weight, _ in old)
            numbers += [n for (_, n), total in zip(old, totals, strict=True) if total > _WEIGHT_OF_OLD_LINKS]
        return numbers

    def end(self, numbers: list[int]) -> None:
        for number in numbers:
            if link := self._lasting.pop(number, None):
                del self.numbers[id(link[0])]
                del self._linked_at[number]

    @property
    def depth(self) -> int:
        return len(self._calls)
