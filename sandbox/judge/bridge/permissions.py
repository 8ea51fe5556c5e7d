"""What a submission may do in one case that could talk a test into passing: only what the reference did.

An object whose `__lt__` always says yes, or an array that is all masked, passes a check without holding the
answer. Some challenges are about just such things, so the reference's run decides, case by case.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

_DOES_NOT_COMPARE = {
    "masked": "an array with masked entries, which comparisons skip. Return an ordinary array",
    "all masked": "an array in which every entry is masked. Return an ordinary array",
    "infinite float16": "an infinite float16, which equals every large number. Return float64",
}


class Permissions:
    def __init__(self, allowed: Iterable[str] | None = (), *, exact: bool = False) -> None:
        """With None, everything is allowed, and noted."""
        self.observing = allowed is None
        self.allowed = set(allowed or ())
        self.exact = exact
        """Whether no plain run will check this case."""

    def allows(self, *alternatives: str) -> bool:
        if self.observing:
            self.allowed.update(alternatives)
        return self.observing or not self.allowed.isdisjoint(alternatives)

    def refusal(self, value: Any) -> str | None:
        """Why a numpy value cannot be taken."""
        refused = [trait for trait in _traits(value) if not self.allows(trait)]
        return f"Your code gave {_DOES_NOT_COMPARE[refused[0]]}." if refused else None


def _traits(value: Any) -> Iterator[str]:
    if not isinstance(value, np.ndarray | np.generic):
        return
    for field in _fields(value):
        if type(field) is not np.ndarray and np.ma.is_masked(field):
            yield from ["masked", "all masked"] if np.ma.getmaskarray(field).all() else ["masked"]
        elif field.dtype.char == "e" and np.isinf(field).any():
            yield "infinite float16"


def _fields(array: Any) -> Iterator[Any]:
    if array.dtype.names is None:
        yield array
    for name in array.dtype.names or ():
        if isinstance(array[name], np.ndarray | np.generic):
            yield from _fields(array[name])


class OverflowGuard:
    """numpy compares in the narrower type, so a number that overflows it equals a narrow infinity.

    Once the submission has sent a value that is or can become one, such a cast in the tests is an error.
    This is numpy's error log rather than a warning filter, since `recwarn` and `pytest.warns` replace those.
    """

    def __init__(self, permissions: Callable[[], Permissions]) -> None:
        self._permissions = permissions
        self._suspect = False

    def install(self) -> None:
        np.seterrcall(self)
        np.seterr(over="log")

    def inspect(self, value: Any) -> None:
        for field in _fields(value) if isinstance(value, np.ndarray | np.generic) else ():
            # A finite float16 is one multiplication in the test away from infinity.
            if field.dtype.char == "e" or (field.dtype.char in "fF" and np.isinf(field).any()):
                self._suspect = True

    def write(self, line: str, /) -> None:
        message = line.removeprefix("Warning: ").strip()
        if message.endswith(" in cast") and not self._permissions().allows("overflow") and self._suspect:
            raise FloatingPointError(f"{message}: a number is too large for the float type of your answer")
        warnings.warn(message, RuntimeWarning, stacklevel=2)
