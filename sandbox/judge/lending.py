"""What a test may hand to the submission, and what the submission may then do with it.

A handle runs with the judge's rights. So a function can only be called, a mock or a helper object shows
only its public attributes, and anything that we cannot vouch for is refused.
"""

import copy
import enum
import functools
import inspect
import io
import re
import sys
import types
import unittest
from collections.abc import Callable, Iterator
from typing import Any

from sandbox.wire.mirrors import SPECIAL, call_special, ticket_of

_FUNCTIONS = (
    types.FunctionType,
    types.BuiltinFunctionType,
    types.MethodType,
    types.MethodWrapperType,
    types.MethodDescriptorType,
    types.WrapperDescriptorType,
    functools.partial,
)
_CALLABLE_MAKERS = ("functools", "operator", "numpy")
# With these, a submission could rewrite a mock's record of calls, or reach through it by a dotted name.
_MOCK_CONTROLS = re.compile(
    r"assert_\w+|called|(call|await)_(count|args|args_list)|(mock|method)_calls|return_value|side_effect"
    r"|(attach|configure|reset)_mock|mock_add_spec"
)
_ABOUT_A_FUNCTION = ("__name__", "__qualname__", "__module__", "__doc__", "__signature__")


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
        self.folder = challenge_folder

    def is_challenges(self, module_name: object) -> bool:
        module = sys.modules.get(module_name) if type(module_name) is str else None
        return type(module) is types.ModuleType and str(vars(module).get("__file__")).startswith(self.folder)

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
        # The submission's own classes can claim any module, the challenge's included.
        if ticket_of(target):
            return False
        rights = self.rights(target) or Rights.IDENTITY
        if operation == "call":
            return Rights.CALL in rights
        is_helper = Rights.PUBLIC in rights and not is_mock(target) and not isinstance(target, io.IOBase)
        if operation == "copy" and isinstance(target, _FUNCTIONS):
            return True
        if operation in ("copy", "dir") or (
            operation == "get" and name in ("__dict__", "__dataclass_fields__")
        ):
            return is_helper
        if type(name) is not str:
            return False
        if operation == "special":
            if name in ("__iter__", "__next__") and Rights.ITERATE in rights:
                return True
            return name in SPECIAL and (Rights.PUBLIC in rights or name in ("__hash__", "__eq__", "__ne__"))
        if operation == "get" and name in _ABOUT_A_FUNCTION:
            return Rights.CALL in rights
        if is_mock(target) and _MOCK_CONTROLS.fullmatch(name):
            return False
        if isinstance(target, type) and (operation != "get" or name == "mro"):
            return False
        return Rights.PUBLIC in rights and not name.startswith("_")


def _get(target: Any, name: str) -> Any:
    if name == "__signature__":
        # A default is often where a test's lambda keeps the expected value.
        parameters = inspect.signature(target).parameters.values()
        return inspect.Signature(
            [
                inspect.Parameter(p.name, p.kind, default=p.empty if p.default is p.empty else None)
                for p in parameters
            ]
        )
    value = getattr(target, name)
    if name in ("__dict__", "__dataclass_fields__"):
        return {key: item for key, item in value.items() if not key.startswith("_")}
    return value


OPERATIONS: dict[str, Callable[..., Any]] = {
    "get": _get,
    "set": setattr,
    "delete": delattr,
    "special": call_special,
    "dir": lambda target: [name for name in dir(target) if not name.startswith("_")],
    "copy": lambda target, deep: copy.deepcopy(target) if deep else copy.copy(target),
}
"""What the submission may ask for, other than a call, once `Lender.allows` it."""
