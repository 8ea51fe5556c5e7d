"""What a test may hand to the submission, and what the submission may then do with it.

A handle runs with the judge's rights. So a function can only be called, a mock or a helper object shows
only its public attributes, and anything that we cannot vouch for is refused.
"""

import enum
import functools
import io
import sys
import types
import unittest
from collections.abc import Iterator
from typing import Any

from sandbox.wire.mirrors import SPECIAL

_FUNCTIONS = (
    types.FunctionType,
    types.BuiltinFunctionType,
    types.MethodType,
    types.MethodWrapperType,
    types.MethodDescriptorType,
    types.WrapperDescriptorType,
    functools.partial,
)
# With these, a submission could rewrite a mock's record of calls, or reach through it by a dotted name.
_MOCK_CONTROLS = (
    "assert",
    "call_",
    "called",
    "mock_",
    "method_calls",
    "return_value",
    "side_effect",
    "await_",
)
_MORE_MOCK_CONTROLS = ("attach_mock", "configure_mock", "reset_mock")


class Rights(enum.Flag):
    IDENTITY = enum.auto()
    CALL = enum.auto()
    ITERATE = enum.auto()
    PUBLIC = enum.auto()


def is_mock(value: object) -> bool:
    mock = sys.modules.get("unittest.mock")
    return mock is not None and issubclass(type(value), mock.NonCallableMock)


class Lender:
    def __init__(self, challenge_folder: str) -> None:
        self._folder = challenge_folder

    def is_challenges(self, module_name: object) -> bool:
        module = sys.modules.get(module_name) if type(module_name) is str else None
        return module is not None and str(vars(module).get("__file__")).startswith(self._folder)

    def is_helper_class(self, cls: type) -> bool:
        is_test = issubclass(cls, unittest.TestCase) or cls.__name__.startswith("Test")
        return self.is_challenges(cls.__module__) and not is_test

    def rights(self, value: object) -> Rights | None:
        """None for what may not be lent at all."""
        cls = type(value)
        if isinstance(value, type):
            return Rights.PUBLIC | Rights.CALL if self.is_helper_class(value) else Rights.IDENTITY
        if is_mock(value) or self.is_helper_class(cls) or issubclass(cls, io.IOBase | types.SimpleNamespace):
            return Rights.PUBLIC | Rights.CALL
        if issubclass(cls, _FUNCTIONS) or (callable(value) and cls.__module__ in _CALLABLE_MAKERS):
            return Rights.CALL
        if issubclass(cls, Iterator):
            return Rights.ITERATE
        return Rights.IDENTITY if cls is object or issubclass(cls, BaseException) else None

    def allows(self, operation: str, target: object, name: Any = None) -> bool:
        rights = self.rights(target) or Rights.IDENTITY
        if operation == "call":
            return Rights.CALL in rights
        if type(name) is not str:
            return False
        if operation == "special":
            if name in ("__iter__", "__next__") and Rights.ITERATE in rights:
                return True
            return name in SPECIAL and (Rights.PUBLIC in rights or name in ("__hash__", "__eq__", "__ne__"))
        if operation == "get" and name == "__name__":
            return Rights.CALL in rights
        if is_mock(target) and (name.startswith(_MOCK_CONTROLS) or name in _MORE_MOCK_CONTROLS):
            return False
        if isinstance(target, type) and (operation != "get" or name == "mro"):
            return False
        return Rights.PUBLIC in rights and not name.startswith("_")


_CALLABLE_MAKERS = ("functools", "operator", "numpy")
