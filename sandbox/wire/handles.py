"""Objects that stay where they are: the other end gets a handle, of a class that mirrors theirs."""

import sys
from itertools import count
from typing import Any, NoReturn
from weakref import WeakValueDictionary

from sandbox.wire import exceptions
from sandbox.wire.kinds import Parts, typed
from sandbox.wire.mirrors import Mirror, Ticket, attach, describe_class, make_mirror, ticket_of

YOURS, OBJECT, CLASS, NAMED, EXCEPTION, REPLACED = range(3, 9)


def has_name(value: Any) -> bool:
    """Whether importing its module and looking its name up gives this very object."""
    module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
    return type(module) is str and type(name) is str and getattr(sys.modules.get(module), name, None) is value


class Handles:
    """Each end decides what it lends and what it sends by overriding the first five methods."""

    def request(self, *request: Any) -> Any:
        raise NotImplementedError

    def special(self, target: Any, name: str, args: tuple[Any, ...]) -> Any:
        """Carries an operator, or any other special method, across."""
        return self.request("special", target, name, *args)

    def attribute(self, target: Any, name: str) -> Any:
        return self.request("get", target, name)

    def cannot_cross(self, why: str) -> NoReturn:
        raise TypeError(why)

    def find_named(self, module: str, qualified_name: str, *bases: type) -> Any:
        raise NotImplementedError

    def __init__(self) -> None:
        self.released: set[int] = set()
        self._counter = count()
        self._lent: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}
        self._described: set[int] = set()
        self._describing: set[int] = set()
        self._handles: WeakValueDictionary[int, Any] = WeakValueDictionary()
        self._mirrors: dict[int, Mirror] = {}

    def begin_message(self) -> tuple[int, ...]:
        self._describing.clear()
        return tuple(self.released.copy())

    def commit_message(self, released: tuple[int, ...]) -> None:
        self._described |= self._describing
        self.released.difference_update(released)

    def forget(self, released: tuple[int, ...]) -> None:
        for number in released:
            self._numbers.pop(id(self._lent.pop(number)), None)

    def returning(self, value: Any) -> tuple[int, Parts] | None:
        """Describes a value that came from the other end."""
        ticket = ticket_of(value)
        return (YOURS, (ticket.number,)) if ticket and ticket.owner is self else None

    def lend(self, value: Any) -> tuple[int, Parts]:
        return OBJECT, (self._number(value), _ClassOf(type(value)))

    def lend_class(self, cls: type) -> tuple[int, Parts]:
        number = self._number(cls)
        if number in self._described or number in self._describing:
            return CLASS, (number,)
        self._describing.add(number)
        # An exception's bases go as values, so that a library's stay the library's.
        bases = [b if issubclass(b, BaseException) else _ClassOf(b) for b in cls.__bases__ if b is not object]
        return CLASS, (number, *describe_class(cls), *bases)

    def lend_exception(self, error: BaseException, parts: Parts) -> tuple[int, Parts]:
        # A built-in exception cannot be weakly referenced, so each crossing has a number of its own.
        number = next(self._counter)
        self._lent[number] = error
        return EXCEPTION, (number, type(error), *parts)

    def describe(self, value: Any, copyable: bool) -> tuple[int, Parts] | None:
        if type(value) is _ClassOf:
            return self.returning(value.cls) or self.lend_class(value.cls)
        return self.returning(value)

    def rebuild(self, tag: int, parts: Parts) -> Any:
        if tag == NAMED:
            return self.find_named(*typed(parts, str, str, *[type] * (len(parts) - 2)))
        if tag == REPLACED:
            return parts[0]
        (number,) = typed(parts[:1], int)
        if tag == YOURS:
            return self._lent[number]
        if tag == CLASS:
            if len(parts) > 1:
                self._mirrors[number] = make_mirror(Ticket(self, number), parts[1:])
            return self._mirrors[number]
        if tag == EXCEPTION:
            return attach(exceptions.rebuild(*parts[1:]), Ticket(self, number))
        handle = self._handles.get(number)
        if handle is None:
            (mirror,) = typed(parts[1:], Mirror)
            self.released.discard(number)
            handle = self._handles[number] = attach(object.__new__(mirror), Ticket(self, number))
        return handle

    def _number(self, value: Any) -> int:
        if id(value) not in self._numbers:
            number = self._numbers[id(value)] = next(self._counter)
            self._lent[number] = value
        return self._numbers[id(value)]


class _ClassOf:
    """A class to be mirrored even if it could go by name."""

    __slots__ = ("cls",)

    def __init__(self, cls: type) -> None:
        self.cls = cls
