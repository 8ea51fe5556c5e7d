"""Forks judges from a zygote, and survives their deaths."""

import gc
import mmap
import os
import resource
import select
import socket
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from sandbox import messages
from sandbox.judge.collection import Collected
from sandbox.judge.jobs import Jobs
from sandbox.judge.meters import LinuxMeter
from sandbox.protocol import JUDGE_MEMORY_MB, SearchFacts
from sandbox.supervisor import processes
from sandbox.supervisor.student_zygote import ForkLauncher, StudentZygote

_POLL_SECONDS = 0.25
_NO_CASE = -1
# A run leaves its traces in the tests' modules, so its judge is never used again.
_JOBS_PER_JUDGE = {"run": 1, "search": 200}


class _Judge:
    def __init__(self, main: Any, kind: str) -> None:
        self.jobs_left = _JOBS_PER_JUDGE[kind]
        self.connection, far = socket.socketpair()
        with far:
            self.pid = processes.fork(partial(main, kind, far))
        self.stream: Any = self.connection.makefile("rwb")

    def close(self) -> None:
        processes.finish(self.pid)
        with suppress(OSError):
            self.stream.close()
        self.connection.close()


class Judges:
    def __init__(self, collected: Collected, students: StudentZygote) -> None:
        if any(package.lower().startswith("pandas") for package in collected.suite["packages"]):
            import sandbox.wire.tables  # noqa: F401
        self._suite = collected.suite
        self._students = students
        self._jobs = Jobs(collected)
        self._case = memoryview(mmap.mmap(-1, 4)).cast("i")
        self._judges: dict[str, _Judge] = {}
        self._file_positions = _file_positions()
        # A collection in a fork would write to, and so copy, every page.
        gc.freeze()

    def prepare(self, kind: str = "run") -> _Judge:
        """Called between jobs too, so that the next one does not wait for a fork."""
        if kind in self._judges and not self._judges[kind].jobs_left:
            self._judges.pop(kind).close()
        if kind not in self._judges:
            self._judges[kind] = _Judge(self._serve, kind)
        return self._judges[kind]

    def carry_out(self, kind: str, job: Any) -> bytes:
        """Gives the packed reply. A result can hang or kill the test that reads it; that costs that case."""
        overwhelming: list[int] = []
        while not (reply := self._attempt(kind, job, overwhelming)):
            self._judges.pop(kind).close()
            if kind == "search":
                return messages.pack(["ok", SearchFacts(difference=None, trace=None)])
            if self._case[0] == _NO_CASE or self._case[0] in overwhelming:
                return messages.pack(["failed", "The judge process ended unexpectedly."])
            overwhelming.append(self._case[0])
        return reply

    def _attempt(self, kind: str, job: Any, overwhelming: list[int]) -> bytes | None:
        self._case[0] = _NO_CASE
        judge = self.prepare(kind)
        judge.jobs_left -= 1
        with suppress(EOFError, ConnectionError):
            messages.send(judge.stream, [job, overwhelming])
            if self._answers_in_time(judge):
                return messages.receive_packed(judge.stream)
        return None

    def _answers_in_time(self, judge: _Judge) -> bool:
        cpu_limit = 5 + 5 * self._suite["test_cpu_seconds"]
        # Above the watch's own backstop, which allows for a restart and a very busy machine.
        wall_limit = 60 + 50 * (self._suite["test_cpu_seconds"] + self._suite["import_cpu_seconds"])
        case, cpu_start, waited = None, 0.0, 0.0
        while not select.select([judge.connection], [], [], _POLL_SECONDS)[0]:
            with closing(LinuxMeter(judge.pid)) as meter:
                cpu = meter.cpu_seconds()
            if case != self._case[0]:
                case, cpu_start, waited = self._case[0], cpu, 0.0
            waited += _POLL_SECONDS
            if cpu - cpu_start > cpu_limit or waited > wall_limit:
                return False
        return True

    def _serve(self, kind: str, connection: socket.socket) -> None:
        ceiling = resource.getrlimit(resource.RLIMIT_DATA)[1]
        if ceiling == resource.RLIM_INFINITY:
            resource.setrlimit(
                resource.RLIMIT_DATA, ((JUDGE_MEMORY_MB + self._suite["memory_mb"]) << 20, ceiling)
            )
        # Forks share the position in a file that a test module opened as it was imported.
        for descriptor, position in self._file_positions if kind == "run" else ():
            os.lseek(descriptor, position, os.SEEK_SET)
        stream: Any = connection.makefile("rwb")
        for _ in range(_JOBS_PER_JUDGE[kind]):
            job, overwhelming = messages.receive(stream)
            with closing(ForkLauncher(self._students)) as launcher:
                starting = partial(self._case.__setitem__, 0)
                messages.send(stream, self._jobs.carry_out(kind, job, launcher, set(overwhelming), starting))


def _file_positions() -> list[tuple[int, int]]:
    descriptors = [int(link.name) for link in Path("/proc/self/fd").iterdir() if link.is_file()]
    return [(number, os.lseek(number, 0, os.SEEK_CUR)) for number in descriptors if number > 2]
