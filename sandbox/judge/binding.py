"""Puts the submission's real values where tests imported stand-ins, so that `is` and `raises` work."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType
from typing import Any

import pytest

from sandbox.judge.collection import Collected
from sandbox.judge.standins import Name, origin, resolved
from sandbox.judge.student import Student
from sandbox.protocol import PUBLIC_TESTS


class Bindings:
    def __init__(self, collected: Collected) -> None:
        self._slots: dict[bool, list[tuple[dict[str, Any], str, Name]]] = {False: [], True: []}
        self._missing: dict[tuple[int, str], Name] = {}
        for name, module in list(sys.modules.items()):
            if collected.lender.is_challenges(name):
                self._note(vars(module), hidden=module.__file__ != str(collected.folder / PUBLIC_TESTS))
        for item, case in zip(collected.items, collected.cases, strict=True):
            self._note(_parameters(item), hidden=case["hidden"])

    def _note(self, namespace: dict[str, Any], *, hidden: bool) -> None:
        self._slots[hidden] += [
            (namespace, key, name) for key, name in namespace.items() if type(name) is Name
        ]

    def bind(self, student: Student, *, hidden: bool) -> None:
        """The names that hidden tests import are asked for only once the public cases are over."""
        for namespace, key, name in self._slots[hidden]:
            namespace[key] = self._missing[id(namespace), key] = name
            with suppress(Exception):
                student.lookup(*origin(name))
                namespace[key] = resolved(name)
                del self._missing[id(namespace), key]

    def require(self, item: pytest.Item) -> None:
        """Fails a case that mentions a missing name: `assert f is not None` would pass on its stand-in."""
        function = getattr(item, "function", None)
        if self._missing and function:
            places = [(id(function.__globals__), key) for key in _names(function.__code__)]
            for place in places + [(id(_parameters(item)), key) for key in _parameters(item)]:
                resolved(self._missing.get(place))


def _parameters(item: pytest.Item) -> dict[str, Any]:
    return getattr(getattr(item, "callspec", None), "params", {})


def _names(code: CodeType) -> Iterator[str]:
    import dis

    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
