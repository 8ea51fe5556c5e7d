"""numpy compares in the narrower type, where an infinite float16 equals every number above 65,520."""

import warnings
from typing import Any

import numpy as np

from sandbox.wire import arrays


class NarrowGuard:
    """Once the submission has sent such a value, a cast that overflows is an error.

    It is numpy's error log rather than a warning filter, since `recwarn` and `pytest.warns` replace those.
    """

    def __init__(self) -> None:
        self._suspect = False

    def install(self) -> None:
        arrays.watchers.append(self._inspect)
        np.seterrcall(self)
        np.seterr(over="log")

    def _inspect(self, array: Any) -> None:
        for name in array.dtype.names or ():
            self._inspect(array[name])
        # A finite float16 is one multiplication in the test away from infinity.
        if array.dtype.char == "e" or (array.dtype.char in "fF" and np.isinf(array).any()):
            self._suspect = True

    def write(self, line: str, /) -> None:
        message = line.removeprefix("Warning: ").strip()
        if self._suspect and message.endswith(" in cast"):
            raise FloatingPointError(f"{message}: a number is too large for the float type of your answer")
        warnings.warn(message, RuntimeWarning, stacklevel=2)
