"""The submission's standard streams, warnings and log records, all served by the judge."""

import io
import logging
import sys
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

_FLUSH_BYTES = 64 << 10
_REMARKS_PER_CASE = 1000


class Streams:
    def __init__(self, request: Callable[..., Any]) -> None:
        self.events: list[tuple[Any, ...]] = []
        self._request = request
        self._pending_bytes = 0
        self._remarks: Counter[str] = Counter()
        self._texts = [
            io.TextIOWrapper(_Output(self, name), encoding="utf-8", errors="backslashreplace", newline="\n")
            for name in ("stdout", "stderr")
        ]

    def install(self) -> None:
        sys.stdout, sys.stderr = self._texts
        sys.stdin = _Input(self._request)
        warnings.showwarning = self._warn
        warnings.simplefilter("always")
        # plt.show() has nothing to show here, and that is no fault.
        warnings.filterwarnings("ignore", message=".*non-interactive, and thus cannot be shown")
        call_handlers = logging.Logger.callHandlers

        def forward(logger: logging.Logger, record: logging.LogRecord) -> None:
            with suppress(TypeError, ValueError):
                self._remark("log", record.name, int(record.levelno), record.getMessage())
            call_handlers(logger, record)

        logging.Logger.callHandlers = forward  # type: ignore[assignment,method-assign]

    def add(self, *event: Any) -> None:
        self.events.append(event)
        self._pending_bytes += len(event[-1]) + 32
        if self._pending_bytes > _FLUSH_BYTES:
            self._pending_bytes = 0
            self._request("flush")

    def begin_case(self) -> None:
        self._remarks.clear()

    def _remark(self, kind: str, *details: Any) -> None:
        """A numpy warning in a loop is no flood of the student's making, so only the first ones cross."""
        self._remarks[kind] += 1
        if self._remarks[kind] <= _REMARKS_PER_CASE:
            self.add(kind, *details)

    def take(self) -> list[tuple[Any, ...]]:
        rewrapped = (
            [sys.stdout] if type(sys.stdout) is io.TextIOWrapper and sys.stdout not in self._texts else []
        )
        for text in self._texts + rewrapped:
            try:  # noqa: SIM105 - this runs at every turn, and `suppress` is slow
                text.flush()
            except ValueError:
                pass
        events, self.events, self._pending_bytes = self.events, [], 0
        return events

    def _warn(self, message: Warning | str, category: type[Warning], *where: Any, **more: Any) -> None:
        builtin = next(cls for cls in category.__mro__ if cls.__module__ == "builtins")
        self._remark("warning", category.__module__, category.__qualname__, builtin.__name__, str(message))


class _Output(io.RawIOBase):
    def __init__(self, streams: Streams, name: str) -> None:
        self._streams = streams
        self.name = name

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        data = bytes(data)
        for start in range(0, len(data), _FLUSH_BYTES):
            self._streams.add(self.name, data[start : start + _FLUSH_BYTES])
        return len(data)

    def fileno(self) -> int:
        return 1 if self.name == "stdout" else 2


class _Input(io.TextIOBase):
    def __init__(self, request: Callable[..., Any]) -> None:
        self._request = request

    def read(self, size: int | None = -1) -> str:
        return str(self._request("stdin", False, size))

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        return str(self._request("stdin", True, size))
