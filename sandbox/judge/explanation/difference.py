"""Finds the first place where two values differ, and says it in words."""

import math
import numbers
from collections.abc import Callable, Mapping
from os.path import commonprefix
from typing import Any

import numpy as np
import pytest

from sandbox.judge.bridge.show import show
from sandbox.judge.internals import is_approx
from sandbox.wire.proxies import ProxyClass, has_value, held_value, remote_ref

_SEQUENCES = (list, tuple, np.ndarray)
_TOLERANCE = 1e-9
Closeness = Callable[[Any, Any], bool] | None


def first_difference(expected: Any, actual: Any, close: Closeness = None, place: str = "") -> str | None:
    """Where the values first differ, or None. With `close` for numbers, sequence types are ignored."""
    at = f"At {place}: " if place else ""
    if is_approx(expected):
        if _equal(expected, actual):
            return None
        tolerance = expected.rel, expected.abs
        return first_difference(
            expected.expected, actual, lambda e, a: a == pytest.approx(e, *tolerance), place
        )
    if remote_ref(actual) and held_value(actual) is not None:
        actual = held_value(actual)
    elif remote_ref(actual) and not (type(type(actual)) is ProxyClass and has_value(actual)):
        return f"{at}Expected {_kind(expected)}, but got an object of your class {type(actual).__name__}."
    if isinstance(expected, Mapping) and isinstance(actual, Mapping):
        return _mappings(expected, actual, close, place, at)
    if _is_sequence(expected) and _is_sequence(actual):
        return _sequences(expected, actual, close, place, at)
    if isinstance(expected, set | frozenset) and isinstance(actual, set | frozenset):
        missing, extra = expected - actual, actual - expected
        if missing or extra:
            return at + (f"Missing: {show(set(missing))}." if missing else f"Unexpected: {show(set(extra))}.")
    if _is_number(expected) and _is_number(actual):
        if (close or _equal)(expected, actual):
            return None
    elif _kind(expected) != _kind(actual):
        return f"{at}Expected {_described(expected)}, but got {_described(actual)}."
    elif _equal(expected, actual):
        return None
    elif isinstance(expected, str):
        return at + _texts(expected, actual)
    return f"{at}Expected {show(expected, 80)}, but got {show(actual, 80)}."


def _mappings(expected: Any, actual: Any, close: Closeness, place: str, at: str) -> str | None:
    for key in expected:
        if key not in actual:
            return f"{at}The key {show(key)} is missing."
    for key in actual:
        if key not in expected:
            return f"{at}The key {show(key)} should not be there."
    found = (first_difference(expected[k], actual[k], close, f"{place}[{show(k)}]") for k in expected)
    return next(filter(None, found), None)


def _sequences(expected: Any, actual: Any, close: Closeness, place: str, at: str) -> str | None:
    arrays = [isinstance(value, np.ndarray) for value in (expected, actual)]
    if all(arrays) and expected.shape != actual.shape:
        return f"{at}Expected shape {expected.shape}, but got shape {actual.shape}."
    if not close and not any(arrays) and _kind(expected) != _kind(actual):
        return f"{at}Expected {_kind(expected)}, but got {_kind(actual)}."
    if len(expected) != len(actual):
        return f"{at}Expected {len(expected)} item{'s' * (len(expected) != 1)}, but got {len(actual)}."
    positions: Any = range(len(expected))
    if all(arrays) and expected.dtype.kind in "biuf" and actual.dtype.kind in "biuf":
        positions = np.flatnonzero((expected != actual).any(axis=tuple(range(1, expected.ndim))))
    found = (first_difference(expected[i], actual[i], close, f"{place}[{i}]") for i in positions)
    return next(filter(None, found), None)


def _texts(expected: str, actual: str) -> str:
    same = len(commonprefix([expected, actual]))  # noqa: RUF071
    line, start = expected.count("\n", 0, same) + 1, max(same - 15, expected.rfind("\n", 0, same) + 1)
    wanted, got = (repr(text[start : same + 15]).replace(" ", "·") for text in (expected, actual))
    where = f"Line {line}, character" if "\n" in expected else "Character"
    column = same - expected.rfind("\n", 0, same)
    remark = ""
    if expected.split() == actual.split():
        remark = " Only the whitespace differs (· is a space)."
    elif expected.lower() == actual.lower():
        remark = " Only the letter case differs."
    return f"{where} {column}: expected {wanted}, but got {got}.{remark}"


def _is_sequence(value: Any) -> bool:
    return isinstance(value, _SEQUENCES) and getattr(value, "ndim", 1) > 0


def _is_number(value: Any) -> bool:
    zero_dimensional = isinstance(value, np.ndarray) and value.ndim == 0 and value.dtype.kind in "biuf"
    return isinstance(value, numbers.Number | np.bool) or zero_dimensional


def nearly_equal(expected: Any, actual: Any) -> bool:
    try:
        both_nan = math.isnan(expected) and math.isnan(actual)
        return both_nan or math.isclose(expected, actual, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
    except (TypeError, OverflowError, ValueError):
        return _equal(expected, actual)


def _equal(expected: Any, actual: Any) -> bool:
    try:
        return bool(expected.equals(actual) if hasattr(expected, "equals") else expected == actual)
    except Exception:
        return False


def _kind(value: Any) -> str:
    if value is None:
        return "None"
    if isinstance(value, np.ndarray) and value.ndim:
        return f"an array of shape {value.shape}"
    if _is_number(value):
        return "a number"
    name = "str" if isinstance(value, str) else type(value).__name__
    return f"an {name}" if name[0] in "aeiouAEIOU" else f"a {name}"


def _described(value: Any) -> str:
    return show(value, 80) if value is None or _is_number(value) else f"{_kind(value)}, {show(value, 80)}"
