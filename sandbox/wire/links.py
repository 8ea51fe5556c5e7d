"""Keeps the two copies of a mutable value alike, so that identity and changes in place cross.

Both ends number each list, dict, array or frame in the order in which it first crosses. Those of a small
message stay linked for as long as both ends hold them, and are compared at every turn. Those of a large
request are compared when it is answered and, if they were kept, for a few calls more: the cost of a call
must not grow with what crossed before.
"""

from sys import getrefcount
from typing import Any

from sandbox.wire.arrays import RAW
from sandbox.wire.kinds import Kind, Parts

Link = list[Any]
"""[value, kind, what the value held when it last crossed]. A list, since a message may make a million."""

SMALL_BYTES = 16 << 10
SMALL_COUNT = 64
MAX_LINKED = 128
_MAX_SMALL_PARTS = 4096
_CALLS_FOR_LARGE = 16


def _holders(link: Link) -> int:
    return getrefcount(link[0])


_ONLY_THE_LINK = _holders([[]])


def _remember(link: Link, parts: Parts) -> None:
    kind: Kind = link[1]
    if kind.snapshot:
        link[2] = kind.snapshot(link[0])
    elif kind is RAW and type(parts[1]) is memoryview and type(parts[1].obj) is not bytes:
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
        self._calls_left: dict[int, int] = {}
        """For the lasting links that are large."""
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
                self._lasting[number] = link
                self.numbers[id(link[0])] = number

    def answering(self) -> dict[int, int]:
        """The numbers of the large request being answered, by id."""
        first, links = self._calls[-1]
        return {id(link[0]): number for number, link in enumerate(links, first)}

    def kept(self) -> list[int]:
        """The values of the large request being answered that this end still holds."""
        first, links = self._calls[-1]
        few = links if len(links) <= SMALL_COUNT else []
        return [number for number, link in enumerate(few, first) if _holders(link) > _ONLY_THE_LINK]

    def end_call(self, kept: list[int]) -> None:
        first, links = self._calls.pop()
        for number in kept[:SMALL_COUNT]:
            link = self._lasting[number] = links[number - first]
            self.numbers[id(link[0])] = number
            self._calls_left[number] = _CALLS_FOR_LARGE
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
            numbers += list(self._lasting)[:-MAX_LINKED]
            for number, (_, kind, before) in self._lasting.items():
                if number in self._calls_left or (not kind.snapshot and len(before) > _MAX_SMALL_PARTS):
                    self._calls_left[number] = self._calls_left.get(number, _CALLS_FOR_LARGE) - 1
            numbers += [number for number, calls in self._calls_left.items() if calls <= 0]
        return numbers

    def end(self, numbers: list[int]) -> None:
        for number in numbers:
            if link := self._lasting.pop(number, None):
                del self.numbers[id(link[0])]
                self._calls_left.pop(number, None)

    @property
    def depth(self) -> int:
        return len(self._calls)
