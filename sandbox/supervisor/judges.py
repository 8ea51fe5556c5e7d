"""Forks judges from a zygote where a recorded run will not do, and survives their deaths."""

import gc
import mmap
import os
import resource
import select
import socket
import traceback
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from sandbox import messages
from sandbox.commands import (
    COMMANDS,
    REPLIES,
    Done,
    Failed,
    Job,
    Observe,
    Reply,
    RunForOutputs,
    RunIsolated,
    RunPlain,
    Search,
    Survey,
)
from sandbox.judge.isolated_run import LOADING
from sandbox.judge.jobs import Jobs
from sandbox.judge.limits.meters import LinuxMeter
from sandbox.judge.limits.process import Launcher
from sandbox.judge.replay.handover import SuspendedRun
from sandbox.judge.replay.recorder import Recording
from sandbox.judge.replay.replays import Replays
from sandbox.judge.suite.collection import Collected
from sandbox.protocol import JUDGE_MEMORY_MB, RunFacts, RunJob, SandboxError, SearchFacts
from sandbox.supervisor import kernel, processes
from sandbox.supervisor.launcher import ForkLauncher, StudentZygote

_POLL_SECONDS = 0.25
_NO_CASE, _DIVERGED = -2, -3
# An isolated run leaves its traces in the tests' modules, so its judge is never used again.
_JOBS_PER_JUDGE: dict[type, int] = {
    RunIsolated: 1,
    RunPlain: 200,
    Search: 200,
    Observe: 1,
    Survey: 1,
    RunForOutputs: 1,
}


class _Task(NamedTuple):
    """What a zygote sends to its judge."""

    flattened_command: list[Any]
    fatal_cases: list[int]
    """The positions of the cases that have killed an earlier judge of this job."""


class _Judge:
    def __init__(self, main: Any, kind: type, records_as: bytes | None = None) -> None:
        self.records_as = records_as
        self.jobs_left = _JOBS_PER_JUDGE[kind]
        self.connection, far = socket.socketpair()
        with far:
            self.pid = processes.fork(partial(main, far))
        self.stream: Any = self.connection.makefile("rwb")

    def close(self) -> None:
        processes.finish(self.pid)
        with suppress(OSError):
            self.stream.close()
        self.connection.close()


class Judges:
    def __init__(self, collected: Collected, students: StudentZygote) -> None:
        self._suite = collected.suite
        self._students = students
        self._jobs = Jobs(collected)
        self._replays = Replays(collected)
        self._is_replaying = False
        self._case = memoryview(mmap.mmap(-1, 4)).cast("i")
        self._judges: dict[type, _Judge] = {}
        self._file_positions = _file_positions()
        if students.user:
            # Then the submission can use its work folder, and what a test makes there, whatever the mode.
            kernel.make_files_as(students.user)
        # A collection in a fork would write to, and so copy, every page.
        gc.freeze()

    def prepare(self) -> None:
        """Forks a judge between jobs, so that the next one does not wait for it."""
        for kind in [kind for kind, judge in self._judges.items() if not judge.jobs_left]:
            self._judges.pop(kind).close()
        if not self._is_replaying:
            self._judge_for(RunIsolated)

    def _judge_for(self, kind: type) -> _Judge:
        if kind not in self._judges:
            self._judges[kind] = _Judge(partial(self._serve, kind), kind)
        return self._judges[kind]

    def perform(self, command: Job) -> bytes:
        """Gives the packed reply. A result can hang or kill the test that reads it; that costs that case."""
        try:
            if type(command) is RunIsolated and (facts := self._replay(command.job)):
                return REPLIES.pack(Done(facts))
        except (SandboxError, OSError):
            return REPLIES.pack(Failed(traceback.format_exc()))
        fatal_cases: list[int] = []
        second_chance = True
        while not (reply := self._attempt(command, fatal_cases)):
            self._judges.pop(type(command)).close()
            if self._case[0] == _DIVERGED:
                self._replays.stop()
                continue
            if type(command) is Search:
                return REPLIES.pack(Done(SearchFacts(difference=None, trace=None)))
            if type(command) is Survey:
                return REPLIES.pack(Done({}))
            if self._case[0] == _NO_CASE or self._case[0] in fatal_cases:
                return REPLIES.pack(Failed("The judge process ended unexpectedly."))
            # To be blamed for this would cost the submission everything, so it must happen twice.
            if self._case[0] == LOADING and second_chance:
                second_chance = False
            else:
                fatal_cases.append(self._case[0])
        return reply

    def _replay(self, job: RunJob) -> RunFacts | None:
        """Where a replay stops short, the next judge is one that goes on with its student process."""
        key = self._replays.key(job)
        self._is_replaying = key is not None
        if key is None:
            return None
        with closing(ForkLauncher(self._students, self._suite)) as launcher:
            if not isinstance(played := self._replays.play(key, job, launcher), SuspendedRun):
                return played
            if idle := self._judges.pop(RunIsolated, None):
                idle.close()
            with played.child.reader, played.child.writer:
                self._judges[RunIsolated] = _Judge(
                    partial(self._take_over, launcher, played), RunIsolated, key
                )
        return None

    def _attempt(self, command: Job, fatal_cases: list[int]) -> bytes | None:
        self._case[0] = _NO_CASE
        judge = self._judge_for(type(command))
        judge.jobs_left -= 1
        with suppress(EOFError, ConnectionError):
            messages.send(judge.stream, _Task(COMMANDS.flatten(command), fatal_cases))
            # The judge of a plain run only watches another process, and runs nothing that could hang.
            if type(command) is RunPlain or self._answers_in_time(judge):
                if judge.records_as and (recording := messages.receive(judge.stream)):
                    self._replays.add(judge.records_as, Recording(*recording))
                return messages.receive_packed(judge.stream)
        return None

    def _answers_in_time(self, judge: _Judge) -> bool:
        cpu_limit = 7 + 5 * self._suite["test_cpu_seconds"]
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

    def _serve(self, kind: type, connection: socket.socket) -> None:
        stream = self._enter(kind, connection)
        for _ in range(_JOBS_PER_JUDGE[kind]):
            with closing(ForkLauncher(self._students, self._suite)) as launcher:
                if not (reply := self._perform(stream, launcher, lambda position: None)):
                    return
                REPLIES.send(stream, reply)

    def _take_over(self, launcher: ForkLauncher, progress: SuspendedRun, connection: socket.socket) -> None:
        def diverged() -> NoReturn:
            self._case[0] = _DIVERGED
            os._exit(1)

        stream = self._enter(RunIsolated, connection)
        with closing(launcher):
            recorder = self._replays.recorder(launcher, progress, diverged)
            if reply := self._perform(stream, recorder, recorder.starting):
                # If recording fails, the run is repeated, and its last case is not blamed.
                self._case[0] = _DIVERGED
                stream.write(messages.pack(recorder.finish(reply.result) if type(reply) is Done else None))
                REPLIES.send(stream, reply)

    def _enter(self, kind: type, connection: socket.socket) -> Any:
        """Sets a new judge up, and gives its stream."""
        gc.freeze()
        ceiling = resource.getrlimit(resource.RLIMIT_DATA)[1]
        if ceiling == resource.RLIM_INFINITY:
            resource.setrlimit(
                resource.RLIMIT_DATA, ((JUDGE_MEMORY_MB + self._suite["memory_mb"]) << 20, ceiling)
            )
        # Forks share the position in a file that a test module opened as it was imported.
        for descriptor, position in self._file_positions if kind in (RunIsolated, Observe) else ():
            os.lseek(descriptor, position, os.SEEK_SET)
        return connection.makefile("rwb")

    def _perform(self, stream: Any, launcher: Launcher, also_tell: Callable[[int], None]) -> Reply | None:
        def starting(position: int) -> None:
            self._case[0] = position
            also_tell(position)

        flattened, fatal_cases = _Task(*messages.receive(stream))
        command: Any = COMMANDS.parse(flattened)
        return self._jobs.perform(command, launcher, set(fatal_cases), starting)


def _file_positions() -> list[tuple[int, int]]:
    descriptors = [int(link.name) for link in Path("/proc/self/fd").iterdir() if link.is_file()]
    return [(number, os.lseek(number, 0, os.SEEK_CUR)) for number in descriptors if number > 2]
