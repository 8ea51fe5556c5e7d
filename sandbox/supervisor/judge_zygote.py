"""Holds one collected suite, and forks a judge for each submission."""

import gc
import mmap
import os
import resource
import select
import socket
import tempfile
from functools import partial
from pathlib import Path
from typing import IO, Any, NoReturn

from sandbox import messages
from sandbox.folders import remove_folder, write_files
from sandbox.judge.collection import Collected, collect
from sandbox.judge.jobs import Jobs
from sandbox.judge.meters import LinuxMeter
from sandbox.protocol import JUDGE_MEMORY_MB, SearchFacts, Suite, SuiteError
from sandbox.supervisor import processes
from sandbox.supervisor.student_zygote import ForkLauncher, StudentZygote

_POLL_SECONDS = 0.25
_NO_CASE = -1


class JudgeZygote:
    """The supervisor's end. Its first message is the collected cases, or why there are none."""

    def __init__(self, suite: Suite, suites_root: Path, students: StudentZygote) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=suites_root))
        write_files(self.folder, suite["files"])
        self._fingerprint = self._look()
        self.connection, far = socket.socketpair()
        main = partial(_main, far, suite, self.folder, students)
        self._pid = processes.fork(main, keep=[far.fileno(), students.door.fileno()])
        far.close()
        self.stream: Any = self.connection.makefile("rwb")

    def _look(self) -> list[tuple[str, int]]:
        paths = [
            path
            for parent, _, names in os.walk(self.folder)
            for path in (parent, *(f"{parent}/{n}" for n in names))
        ]
        return [(path, os.lstat(path).st_ctime_ns) for path in paths]

    @property
    def untouched(self) -> bool:
        """A test that writes beside itself must not change what the next submission meets."""
        return self._look() == self._fingerprint

    def close(self) -> None:
        processes.finish(self._pid)
        self.stream.close()
        self.connection.close()
        remove_folder(self.folder)


def _main(connection: socket.socket, suite: Suite, folder: Path, students: StudentZygote) -> None:
    stream: Any = connection.makefile("rwb")
    # What a test makes in the work folder, the submission's user must be able to change.
    os.umask(0)
    try:
        collect(suite, folder, partial(_serve, stream, students))
    except SuiteError as error:
        messages.send(stream, ["suite", *error.args])


def _serve(stream: IO[bytes], students: StudentZygote, collected: Collected) -> NoReturn:
    try:
        judges = _Judges(collected, students)
        messages.send(stream, ["ok", collected.cases])
        while True:
            kind, _, job = messages.receive(stream)
            stream.write(judges.carry_out(kind, job))
            stream.flush()
            judges.reap()
    finally:
        os._exit(1)


class _Judges:
    def __init__(self, collected: Collected, students: StudentZygote) -> None:
        if any(package.lower().startswith("pandas") for package in collected.suite["packages"]):
            import sandbox.wire.tables  # noqa: F401
        self._suite = collected.suite
        self._students = students
        self._jobs = Jobs(collected)
        self._case = memoryview(mmap.mmap(-1, 4)).cast("i")
        self._pid: int | None = None

    def carry_out(self, kind: str, job: Any) -> bytes:
        """Gives the packed reply. A result can hang or kill the test that reads it; that costs that case."""
        self._jobs.prepare(kind)
        gc.freeze()
        overwhelming: set[int] = set()
        while not (reply := self._attempt(kind, job, overwhelming)):
            self.reap()
            if kind == "search":
                return messages.pack(["ok", SearchFacts(difference=None, trace=None)])
            if self._case[0] == _NO_CASE or self._case[0] in overwhelming:
                return messages.pack(["failed", "The judge process ended unexpectedly."])
            overwhelming.add(self._case[0])
        return reply

    def reap(self) -> None:
        if self._pid:
            processes.finish(self._pid)
        self._pid = None

    def _attempt(self, kind: str, job: Any, overwhelming: set[int]) -> bytes | None:
        self._case[0] = _NO_CASE
        reading, writing = os.pipe()
        self._pid = processes.fork(partial(self._judge, kind, job, overwhelming, writing))
        os.close(writing)
        with os.fdopen(reading, "rb") as pipe:
            if not self._answers_in_time(reading, self._pid):
                return None
            header = pipe.read(4)
            body = pipe.read(int.from_bytes(header, "big"))
        return header + body if body and len(body) == int.from_bytes(header, "big") else None

    def _answers_in_time(self, pipe: int, pid: int) -> bool:
        if select.select([pipe], [], [], _POLL_SECONDS)[0]:
            return True
        cpu_limit = 5 + 5 * self._suite["test_cpu_seconds"]
        # Above the watch's own backstop, which allows for a restart and a very busy machine.
        wall_limit = 60 + 50 * (self._suite["test_cpu_seconds"] + self._suite["import_cpu_seconds"])
        meter = LinuxMeter(pid)
        case, cpu_start, waited = None, 0.0, 0.0
        try:
            while not select.select([pipe], [], [], _POLL_SECONDS)[0]:
                if case != self._case[0]:
                    case, cpu_start, waited = self._case[0], meter.cpu_seconds(), 0.0
                waited += _POLL_SECONDS
                if meter.cpu_seconds() - cpu_start > cpu_limit or waited > wall_limit:
                    return False
            return True
        finally:
            meter.close()

    def _judge(self, kind: str, job: Any, overwhelming: set[int], pipe: int) -> None:
        limit, ceiling = (
            (JUDGE_MEMORY_MB + self._suite["memory_mb"]) << 20,
            resource.getrlimit(resource.RLIMIT_DATA)[1],
        )
        if ceiling == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (limit, ceiling))
        launcher = ForkLauncher(self._students)
        reply = self._jobs.carry_out(kind, job, launcher, overwhelming, partial(self._case.__setitem__, 0))
        with os.fdopen(pipe, "wb") as stream:
            messages.send(stream, reply)
