"""Keeps the two copies of a mutable value alike, so that identity and changes in place cross.

Both ends number each list, dict, array or frame in the order in which it first crosses. It stays linked while
both ends hold it, and is compared at every turn. The cost of a call must not grow with all that crossed
before, so once a case has spent its allowance of comparing, old links become idle: they are compared again
only at its end.
"""

from collections.abc import Callable
from itertools import accumulate
from sys import getrefcount
from typing import Any, Literal

import numpy as np

from sandbox.wire.arrays import RAW
from sandbox.wire.kinds import Kind, Parts

Crossing = Literal["sent", "received", "changed"]
_SMALL_BYTES = 16 << 10
_SMALL_COUNT = 64
_ALLOWANCE = 2_000_000
_CALLS_FOR_ANY_LINK = 16
_WEIGHT_OF_OLD_LINKS = 1024
_CALLS_PER_SWEEP = 64


class Link:
    __slots__ = ("before", "kind", "value")

    def __init__(self, value: Any, kind: Kind, before: Any) -> None:
        self.value = value
        self.kind = kind
        self.before = before
        """What the value held when it last crossed."""

    def remember(self, parts: Parts) -> None:
        if self.kind.snapshot:
            self.before = self.kind.snapshot(self.value)
        elif self.kind is RAW and type(parts[1]) is memoryview and not parts[1].readonly:
            # These bytes are still the array's own.
            self.before = (parts[0], bytes(parts[1]), *parts[2:])
        else:
            self.before = parts

    def is_unchanged(self) -> bool:
        return self.kind.is_unchanged(self.value, self.before)

    def weight(self) -> int:
        """About how long it takes to compare, counted in list items."""
        if self.kind.snapshot:
            return 1024 + getattr(self.value, "size", 0) // 8
        return 32 + (len(self.before[1]) >> 6 if self.kind is RAW else len(self.before))

    def holders(self) -> int:
        return getrefcount(self.value)

    def base_holders(self) -> int:
        """The most references to any of the objects whose memory a view shows."""
        most, base = 0, self.value.base
        while base is not None:
            most = max(most, getrefcount(base))
            base = base.obj if type(base) is memoryview else getattr(base, "base", None)
        return most

    def is_held(self) -> bool:
        """Whether anything but the link can reach the value or, for a view, the memory behind it."""
        return self.holders() > _ONLY_THE_LINK or (self.kind is RAW and self.base_holders() > _ONLY_THE_VIEW)


_ONLY_THE_LINK = Link([], RAW, ()).holders()
_ONLY_THE_VIEW = Link(np.zeros(2)[1:], RAW, ()).base_holders()


def is_small(count: int, size: int) -> bool:
    """Whether a message has all its values linked. A large one links only those that the other end keeps."""
    return size <= _SMALL_BYTES and count <= _SMALL_COUNT


def still_held(first: int, links: list[Link]) -> list[int]:
    """The numbers of the values that this end holds. Lets go of the others."""
    numbers = []
    for number, link in enumerate(links, first):
        # Most values are settled by the count alone, and a message may have a million.
        may_be_held = link.value is not None and (
            getrefcount(link.value) > _ONLY_THE_LINK or link.kind is RAW
        )
        if may_be_held and link.is_held():
            numbers.append(number)
        else:
            # A container comes before its contents, which must not seem held by it.
            link.value = link.before = None
    return numbers


class Links:
    def __init__(self) -> None:
        self.next_number = 0
        self.numbers: dict[int, int] = {}
        """The numbers of the active links, by the value's id."""
        self.idle: dict[int, Link] = {}
        self.observer: Callable[[Link, Crossing], None] | None = None
        """Called with each value that crosses, and each that the other end has changed."""
        self._active: dict[int, Link] = {}
        self._ended_early: set[int] = set()
        self._call_count = 0
        self._spent = 0
        self._linked_at: dict[int, int] = {}
        self._calls: list[tuple[int, list[Link]]] = []
        """For each request not yet answered: its first number, and its links if it was large."""

    def begin_case(self) -> None:
        self._spent = 0

    def find(self, number: int) -> Link:
        if link := self._active.get(number) or self.idle.get(number):
            return link
        first, links = next(call for call in reversed(self._calls) if call[0] <= number)
        return links[number - first]

    def add(self, new: list[Link], size: int, *, request: bool, received: bool) -> int:
        """Numbers the values that one message carried for the first time. Gives the first one's number."""
        first = self.next_number
        if not new:
            if request:
                self._calls.append((first, new))
            return first
        self.next_number += len(new)
        small = is_small(len(new), size)
        if request:
            self._calls.append((first, [] if small else new))
        if small or (request and received):
            for link in new:
                link.remember(link.before)
        if small:
            for number, link in enumerate(new, first):
                self._activate(number, link)
        if self.observer:
            for link in new:
                self.observer(link, "received" if received else "sent")
        return first

    def keep(self, first: int, links: list[Link], numbers: Parts) -> None:
        """Links those values of a large message that the other end holds too."""
        for number in numbers:
            link = links[number - first]
            link.remember(() if link.kind.snapshot else link.kind.split(link.value))
            self._activate(number, link)

    def _activate(self, number: int, link: Link) -> None:
        if number in self._ended_early:
            self._ended_early.remove(number)
            return
        self._active[number] = link
        self._linked_at[number] = self._call_count
        self.numbers[id(link.value)] = number

    def answering(self) -> dict[int, int]:
        """The numbers of the large request being answered, by id."""
        first, links = self._calls[-1]
        return (
            {id(each.value): n for n, each in enumerate(links, first) if each.value is not None}
            if links
            else {}
        )

    def held_arguments(self) -> list[int]:
        return still_held(*self._calls[-1])

    def end_call(self, held: Parts) -> None:
        first, links = self._calls.pop()
        if held:
            self.keep(first, links, held)
        if not self._calls:
            self._call_count += 1
            if self._active:
                self._limit_comparing()

    def changes(self, *, answer: bool) -> list[tuple[int, Parts]]:
        if not self._active and not (answer and self._calls[-1][1]):
            return []
        links = list(self._active.items())
        if answer:
            links += enumerate(self._calls[-1][1], self._calls[-1][0])
        return [
            (number, link.kind.split(link.value))
            for number, link in links
            if not link.kind.is_unchanged(link.value, link.before)
        ]

    def sent(self, number: int, parts: Parts) -> None:
        if number in self._active:
            self._active[number].remember(parts)
            if self.observer:
                self.observer(self._active[number], "sent")

    def apply(self, number: int, parts: Parts) -> None:
        link = self.find(number)
        assert link.kind.fill is not None
        link.kind.fill(link.value, parts)
        link.remember(parts)
        if self.observer:
            self.observer(link, "changed")

    def unheld(self) -> list[int]:
        """Links to end, since this end has let go of their values."""
        sweep = self.idle and not self._call_count % _CALLS_PER_SWEEP
        links = self._active | self.idle if sweep else self._active
        return [number for number, link in links.items() if not link.is_held()] if links else []

    def end(self, numbers: Parts) -> None:
        for number in numbers:
            if link := self._active.pop(number, None):
                self.numbers.pop(id(link.value), None)
                del self._linked_at[number]
            elif not self.idle.pop(number, None) and number >= self.next_number:
                # Hashing a handle takes a turn while the message that brought it is still being read.
                self._ended_early.add(number)

    def _limit_comparing(self) -> None:
        self._spent += sum(map(Link.weight, self._active.values()))
        if self._spent <= _ALLOWANCE:
            return
        young = self._call_count - _CALLS_FOR_ANY_LINK
        old = sorted((self._active[n].weight(), n) for n, at in self._linked_at.items() if at < young)
        for (_, number), total in zip(old, accumulate(weight for weight, _ in old), strict=True):
            if total > _WEIGHT_OF_OLD_LINKS:
                link = self._active[number]
                self.end([number])
                self.idle[number] = link

    def find_late_changes(self) -> bool:
        """Makes each idle link that has changed active again, and tells whether there was one."""
        # A value that crossed again has a newer link, which carried its changes.
        newest = {id(link.value): number for number, link in self.idle.items()} | self.numbers
        late = [n for n, link in self.idle.items() if newest[id(link.value)] == n and not link.is_unchanged()]
        for number in late:
            self._activate(number, self.idle.pop(number))
        return bool(late)
