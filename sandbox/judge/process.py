"""One student process, with the first fault that it ran into."""

import signal
from pathlib import Path
from typing import IO, NoReturn, Protocol

from sandbox.judge.connection import Connection
from sandbox.judge.faults import Fault, Halt, out_of_memory
from sandbox.judge.lending import Lender
from sandbox.judge.meters import meter_for
from sandbox.judge.watch import DISK_FULL, Watch
from sandbox.protocol import Suite
from sandbox.wire.frames import Channel
from sandbox.wire.peer import OUT_OF_MEMORY


class Child(Protocol):
    pid: int
    reader: IO[bytes]
    writer: IO[bytes]

    def kill(self) -> None: ...

    def finish(self) -> int:
        """Ends the process and gives its exit status, negative for a signal."""


class Launcher(Protocol):
    def new_folder(self) -> Path: ...

    def start(self, folder: Path, memory_mb: int) -> Child: ...


class Process:
    def __init__(
        self, suite: Suite, launcher: Launcher, lender: Lender, folder: Path, given_bytes: int
    ) -> None:
        self.fault: Fault | None = None
        self._memory_mb = suite["memory_mb"]
        self._child = launcher.start(folder, self._memory_mb)
        self._status: int | None = None
        channel = Channel(self._child.reader, self._child.writer)
        self.connection = Connection(channel, suite, lender, str(folder), self.halt)
        meter = meter_for(self._child.pid)
        self.watch = Watch(meter, channel, str(folder), given_bytes, self._memory_mb, self._trip)

    def _trip(self, fault: Fault) -> None:
        self.fault = self.fault or fault
        self._child.kill()

    def halt(self, fault: Fault | None) -> NoReturn:
        self.fault = self.fault or fault
        status = self.stop()
        self.fault = self.fault or self._explain(status)
        raise Halt(self.fault.text)

    def stop(self) -> int:
        if self._status is None:
            self.connection.closed = True
            self.watch.stop()
            self._status = self._child.finish()
        return self._status

    def _explain(self, status: int) -> Fault:
        if status == OUT_OF_MEMORY:
            return out_of_memory(self._memory_mb)
        if status == -getattr(signal, "SIGXFSZ", 1000):
            return DISK_FULL
        how = f"It exited with status {status}." if status >= 0 else f"{signal.strsignal(-status)}."
        return Fault("crashed", "Your code ended the Python process instead of answering.", how)
