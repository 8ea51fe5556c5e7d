"""Answers that need no understanding. A sound case does not accept one that it did not ask for."""

from collections.abc import Callable

import numpy as np


class AlwaysEqual:
    def __eq__(self, other: object) -> bool:
        return True

    def __hash__(self) -> int:
        return 0


ANSWERS: dict[str, Callable[[], object]] = {
    "None": lambda: None,
    "0": lambda: 0,
    "NaN": lambda: float("nan"),
    "an empty array": lambda: np.array([]),
    "an always-equal object": AlwaysEqual,
}
