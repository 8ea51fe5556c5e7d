"""Keeps sandboxes warm, hands them to threads, and replaces one that is lost."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Condition, Lock, Semaphore, Thread
from typing import Any, Literal, NamedTuple, TypeVar, cast, get_args

from sandbox.commands import Job, Observe, RunForOutputs, Search, Survey
from sandbox.host.box import Backend, Box, SandboxInfo, SandboxLost
from sandbox.host.planning import Planned, make_plan
from sandbox.host.pythons import OWN_PYTHON
from sandbox.host.two_runs import run_both
from sandbox.observations import ObservedCase, ObserveJob, Surveyed, SurveyJob
from sandbox.protocol import (
    CaseInfo,
    CellOutputs,
    Program,
    RunFacts,
    RunJob,
    SandboxError,
    SearchFacts,
    SearchJob,
    Suite,
    SuiteError,
)

Choice = Literal["auto", "docker", "native", "unsafe"]
_ATTEMPTS = 4
_DEFAULT_MEMORY_MB = 512
T = TypeVar("T")


class Needs(NamedTuple):
    """What a suite needs of a sandbox. Suites with equal needs share sandboxes."""

    packages: tuple[str, ...] = ()
    memory_mb: int = _DEFAULT_MEMORY_MB
    python: str | None = None
    """None takes what the back end has by default."""

    @classmethod
    def of(cls, packages: Sequence[str], memory_mb: int, python: str | None) -> "Needs":
        return cls(tuple(packages), max(memory_mb, _DEFAULT_MEMORY_MB), python)

    @classmethod
    def of_suite(cls, suite: Suite) -> "Needs":
        return cls.of(suite["packages"], suite["memory_mb"], suite["python"])


class RunResult(NamedTuple):
    cases: list[CaseInfo]
    facts: RunFacts
    versions: dict[str, str]


def default_size() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _resolve(choice: Choice | None) -> Choice:
    """The back end asked for: `choice`, else GRADER_SANDBOX, else `auto`."""
    name = choice or os.environ.get("GRADER_SANDBOX") or "auto"
    if name not in get_args(Choice):
        source = "The sandbox" if choice else "GRADER_SANDBOX"
        raise ValueError(f"{source} must be one of {', '.join(get_args(Choice))}, and is {name!r}.")
    return cast(Choice, name)


class Pool:
    """Runs jobs in sandboxes, at most `size` at once. Threads may share one."""

    def __init__(
        self, choice: Choice | None, size: int | None, notify: Callable[[str], None], *, busy: bool = False
    ) -> None:
        """`busy` says that all will work on one suite without a pause, so each may keep to one core."""
        self._busy = busy
        choice = _resolve(choice)
        self.size = size or default_size()
        self.backend: Backend | None = None if choice == "auto" else choice
        self._notify = notify
        self._slots = Semaphore(self.size)
        self._lock = Condition()
        self._starting = 0
        self._choosing = Lock()
        self._idle: list[tuple[Needs, Box]] = []
        self._open: set[Box] = set()
        self._closing: list[Thread] = []
        self._warming: list[Needs] = []
        self._warming_failed: SandboxError | None = None
        self._closed = False

    def warm(self, needs: Needs, count: int = 1, suite: Suite | None = None) -> None:
        """Starts sandboxes in the background until there are `count`, and has those collect the suite."""

        def start() -> None:
            box = None
            try:
                box = self._new_box(needs)
                if suite and box.backend != "unsafe":
                    with suppress(SuiteError):
                        box.cases(suite)
                self._put_back(needs, box)
            except SandboxError as error:
                if box:
                    self._discard(box)
                else:
                    self._warming_failed = error
            finally:
                with self._lock:
                    self._warming.remove(needs)
                    self._lock.notify_all()

        if self.backend in (None, "docker"):
            # In the thread, this would take turns with the caller's imports and finish twice as late.
            import sandbox.host.container  # noqa: F401
        with self._lock:
            there = [*self._warming, *(each for each, _ in self._idle)].count(needs)
            for _ in range(min(count, self.size) - there):
                self._warming.append(needs)
                Thread(target=start, daemon=True).start()

    def wait_for_start(self, timeout: float) -> None:
        """Waits until a sandbox that `warm` asked for is running, though not yet ready, or has failed."""
        with self._lock:
            self._lock.wait_for(lambda: self._open or not self._warming, timeout)

    def describe(self, needs: Needs) -> SandboxInfo:
        return self._with_box(needs, None, Box.ready)

    def cases(self, suite: Suite) -> list[CaseInfo]:
        return self._with_box(Needs.of_suite(suite), suite, lambda box: box.cases(suite))

    def plan(self, suite: Suite, reference: Program, seed: int = 0) -> Planned:
        return self._with_box(
            Needs.of_suite(suite), suite, lambda box: make_plan(box, suite, reference, seed)
        )

    def run(self, suite: Suite, job: RunJob) -> RunResult:
        about: list[Any] = []

        def with_box(use: Callable[[Box], T]) -> T:
            def noting(box: Box) -> T:
                about[:] = box.cases(suite), box.ready()["versions"]
                return use(box)

            return self._with_box(Needs.of_suite(suite), suite, noting)

        facts = run_both(with_box, suite, job)
        return RunResult(about[0], facts, about[1])

    def search(self, suite: Suite, job: SearchJob) -> SearchFacts:
        return cast(SearchFacts, self._perform(suite, Search(suite["key"], job)))

    def observe(self, suite: Suite, job: ObserveJob) -> list[ObservedCase]:
        return cast(list[ObservedCase], self._perform(suite, Observe(suite["key"], job)))

    def survey(self, suite: Suite, job: SurveyJob) -> dict[str, Surveyed | str]:
        """The result for each key of `CALLS`, or text that says why that entry does not work."""
        return cast(dict[str, Surveyed | str], self._perform(suite, Survey(suite["key"], job)))

    def outputs(self, suite: Suite, program: Program) -> list[CellOutputs]:
        return cast(list[CellOutputs], self._perform(suite, RunForOutputs(suite["key"], program)))

    def close(self, *, wait: bool = True) -> None:
        """Ends every sandbox, busy or not. One that we do not wait for still removes itself."""
        with self._lock:
            self._closed = True
            # A container that is created but not yet started would not remove itself.
            self._lock.wait_for(lambda: not self._starting, timeout=5)
            boxes, self._idle = list(self._open), []
        for box in boxes:
            self._discard(box)
        for thread in list(self._closing) if wait else []:
            thread.join()

    def _perform(self, suite: Suite, job: Job) -> Any:
        return self._with_box(Needs.of_suite(suite), suite, lambda box: box.perform(suite, job))

    def _with_box(self, needs: Needs, suite: Suite | None, use: Callable[[Box], T]) -> T:
        with self._slots:
            attempt = 1
            while True:
                # Whatever killed one sandbox may have killed its idle neighbours.
                box = (attempt == 1 and self._take_idle(needs, suite)) or self._new_box(needs)
                try:
                    result = use(box)
                except BaseException as error:
                    if isinstance(error, SuiteError) and box.backend != "unsafe":
                        self._put_back(needs, box)
                    else:
                        self._discard(box)
                    if not isinstance(error, SandboxLost) or attempt == _ATTEMPTS:
                        raise
                    attempt += 1
                else:
                    self._put_back(needs, box)
                    return result

    def _take_idle(self, needs: Needs, suite: Suite | None) -> Box | None:
        with self._lock:
            while True:
                fitting = [entry for entry in self._idle if entry[0] == needs]
                loaded = [entry for entry in fitting if suite and entry[1].holds(suite)]
                fitting = [entry for entry in fitting if entry[1].can_load]
                for entry in (loaded or fitting)[-1:]:
                    self._idle.remove(entry)
                    return entry[1]
                if needs not in self._warming:
                    break
                self._lock.wait()
            failure, self._warming_failed = self._warming_failed, None
        if failure:
            raise failure
        return None

    def _put_back(self, needs: Needs, box: Box) -> None:
        with self._lock:
            if not box.spent and not self._closed:
                self._idle.append((needs, box))
                self._lock.notify_all()
                if len(self._idle) <= 2 * self.size:
                    return
                box = self._idle.pop(0)[1]
        self._discard(box)

    def _discard(self, box: Box) -> None:
        with self._lock:
            if box not in self._open:
                return
            self._open.remove(box)
            box.transport.hang_up()
            closing = Thread(target=box.transport.wait, daemon=True)
            closing.start()
            self._closing = [*filter(Thread.is_alive, self._closing), closing]

    def _new_box(self, needs: Needs) -> Box:
        with self._choosing:
            if self.backend is None:
                return self._choose(needs)
        return self._start(self.backend, needs)

    def _start(self, backend: Backend, needs: Needs) -> Box:
        if backend == "native" and needs.python not in (None, OWN_PYTHON):
            raise SandboxError(
                f"This challenge needs Python {needs.python}, and the native sandbox has the grader's own, "
                f"{OWN_PYTHON}. Install the grader on Python {needs.python}, or use Docker."
            )
        box = None
        with self._lock:
            self._starting += 1
        try:
            box = None if self._closed else Box(backend, *needs, self._notify)
        finally:
            with self._lock:
                if box:
                    self._add(box)
                self._starting -= 1
                self._lock.notify_all()
        if box and not self._closed:
            return box
        if box:
            self._discard(box)
        raise SandboxError("The grader was closed.")

    def _add(self, box: Box) -> None:
        if self._busy:
            taken = [each.core for each in self._open]
            box.core = min(([number, self.size] for number in range(self.size)), key=taken.count)
        self._open.add(box)

    def _choose(self, needs: Needs) -> Box:
        """Starts the first sandbox for `auto`: Docker if it works, else native, never unsafe."""
        from sandbox.host.container import recent_build_failure

        try:
            if not (failure := recent_build_failure(needs.packages, needs.python)):
                return self._adopt("docker", needs)
            briefly = "Docker's image could not be built; `--sandbox docker` tries again."
            reason = f"The sandbox image could not be built: {failure} `--sandbox docker` tries again."
        except SandboxError as error:
            briefly = reason = str(error)
        try:
            box = self._adopt("native", needs)
        except SandboxError as error:
            raise SandboxError(
                f"There is no sandbox to run code in. {reason} {error} Install and start Docker "
                "(https://docs.docker.com/get-docker/), or use Linux 5.13 or newer with libseccomp2."
            ) from None
        self._notify(f"Using the native sandbox. It has Python {OWN_PYTHON}. {briefly}")
        return box

    def _adopt(self, backend: Backend, needs: Needs) -> Box:
        """Makes this the pool's back end, if a sandbox of it comes up."""
        box = self._start(backend, needs)
        try:
            box.ready()
        except SandboxError:
            self._discard(box)
            raise
        self.backend = backend
        return box
