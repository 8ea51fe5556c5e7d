"""Stands in for multiprocessing's semaphores, which need /dev/shm.

A confined process has only threads, so its thread pool works, and a process pool fails where it forks.
"""

import _multiprocessing
import threading
from collections.abc import Callable

_RECURSIVE_MUTEX = 0


class SemLock:
    SEM_VALUE_MAX = 2**31 - 1
    name = None
    handle = 0

    def __init__(self, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> None:
        self.kind, self.maxvalue = kind, maxvalue
        self._value = value
        self._changed = threading.Condition()
        self._owner: int | None = None
        self._depth = 0

    def acquire(self, block: bool = True, timeout: float | None = None) -> bool:
        with self._changed:
            if self.kind != _RECURSIVE_MUTEX or not self._is_mine():
                if not self._changed.wait_for(lambda: self._value, timeout if block else 0):
                    return False
                self._value -= 1
                self._owner = threading.get_ident()
            self._depth += 1
            return True

    def release(self) -> None:
        with self._changed:
            if self._value >= self.maxvalue:
                raise ValueError("semaphore or lock released too many times")
            self._depth -= 1
            if self.kind != _RECURSIVE_MUTEX or not self._depth:
                self._value += 1
                self._changed.notify()

    __enter__: Callable[..., bool] = acquire

    def __exit__(self, *exception: object) -> None:
        self.release()

    def _is_mine(self) -> bool:
        return self._depth > 0 and self._owner == threading.get_ident()

    def _count(self) -> int:
        return self._depth

    def _get_value(self) -> int:
        return self._value

    def _is_zero(self) -> bool:
        return not self._value


def install() -> None:
    vars(_multiprocessing)["SemLock"] = SemLock
