"""Puts the submission's real values where tests imported stand-ins, so that `is` and `raises` work."""

import dis
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from types import CodeType
from typing import Any

import pytest

from sandbox.judge.collection import Collected
from sandbox.judge.standins import Name, origin, resolved
from sandbox.judge.student import Student
from sandbox.protocol import PUBLIC_TESTS
from sandbox.wire.mirrors import extends

_CACHED = type(cache(int))


class Bindings:
    def __init__(self, collected: Collected) -> None:
        self._slots: dict[bool, list[tuple[Any, str, Any]]] = {False: [], True: []}
        self._missing: dict[tuple[int, str], Name] = {}
        self._caches: list[Any] = []
        for name, module in list(sys.modules.items()):
            if collected.lender.is_challenges(name) and not name.startswith("reference"):
                hidden = module.__file__ != str(collected.folder / PUBLIC_TESTS)
                values = list(vars(module).values())
                classes = [value for value in values if type(value) is type and value.__module__ == name]
                for holder in (vars(module), *classes):
                    self._note(holder, hidden=hidden)
                self._caches += [value for value in values if type(value) is _CACHED]
                vars(module).setdefault("issubclass", extends)
        for item, case in zip(collected.items, collected.cases, strict=True):
            self._note(_parameters(item), hidden=case["hidden"])

    def _note(self, holder: Any, *, hidden: bool) -> None:
        entries = holder if type(holder) is dict else vars(holder)
        self._slots[hidden] += [(holder, key, value) for key, value in entries.items() if _holds_names(value)]

    def bind(self, student: Student, *, hidden: bool) -> None:
        """The names that hidden tests import are asked for only once the public cases are over."""
        for holder, key, original in self._slots[hidden]:
            value = _bound(original, student)
            if type(holder) is dict:
                holder[key] = value
            elif type(original) is Name:
                # As a class attribute, a stand-in does not become a method, and nor may what it stands for.
                setattr(holder, key, staticmethod(value))
            else:
                setattr(holder, key, value)
            self._missing.pop((id(holder), key), None)
            if type(value) is Name:
                self._missing[id(holder), key] = value

    def forget(self) -> None:
        """What the tests have cached may be objects of a process that has gone."""
        for cached in self._caches:
            cached.cache_clear()

    def require(self, item: pytest.Item) -> None:
        """Fails a case that mentions a missing name: `assert f is not None` would pass on its stand-in."""
        function = getattr(item, "function", None)
        if self._missing and function:
            places = [(id(function.__globals__), key) for key in _names(function.__code__)]
            for place in places + [(id(_parameters(item)), key) for key in _parameters(item)]:
                resolved(self._missing.get(place))


def _holds_names(value: Any, depth: int = 0) -> bool:
    items = value.values() if type(value) is dict else value if type(value) in (list, tuple) else ()
    return type(value) is Name or (depth < 3 and any(_holds_names(i, depth + 1) for i in islice(items, 1000)))


def _bound(value: Any, student: Student) -> Any:
    """A name that the submission lacks stays a stand-in."""
    if type(value) is Name:
        with suppress(Exception, SystemExit):
            student.lookup(*origin(value))
            return resolved(value)
    elif _holds_names(value):
        if type(value) is dict:
            return {key: _bound(item, student) for key, item in value.items()}
        return type(value)(_bound(item, student) for item in value)
    return value


def _parameters(item: pytest.Item) -> dict[str, Any]:
    return getattr(getattr(item, "callspec", None), "params", {})


def _names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
