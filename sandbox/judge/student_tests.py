"""Grades a student's own tests: they must pass on the right implementations, and fail on faulty ones.

Each run has a fresh process for the tests and another for one implementation, and the judge passes bytes
between them. The tests report their own result, so two things are checked from outside. Their calls are
replayed on the reference, and a failure counts only if an answer differs. And the faulty implementations
come in a secret order, among as many runs of right ones, so that failing by chance does not pay.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path
from random import SystemRandom

from sandbox.folders import remove_folder, write_files
from sandbox.judge.bridge.call_log import read_lines
from sandbox.judge.bridge.connection import Connection
from sandbox.judge.bridge.show import shorten
from sandbox.judge.bridge.work_folder import SharedFolder, given_files, given_paths
from sandbox.judge.limits.faults import GARBLED, Fault, Halt, too_much
from sandbox.judge.limits.meters import UNLIMITED
from sandbox.judge.limits.process import Launcher, Process
from sandbox.judge.limits.watch import Budget, disk_limit
from sandbox.judge.suite.collection import Collected
from sandbox.protocol import CaseFacts, FolderPlan, Line, Program, RunFacts, RunJob, Verdict, new_facts
from sandbox.tested import Tested, is_test_file
from sandbox.wire import plain_requests as p
from sandbox.wire.frames import Garbled, TooBig
from sandbox.wire.peer import REQUEST
from sandbox.wire.requests import REQUESTS, BeginCase, Implement

_LEAST_CONTROLS = 8
_FAILURES_LISTED = 20
_CALLS_MB = 128
# A fault that is merely a little slower than the right implementations must not count as caught.
_PATIENCE_WITH_FAULTS = 3
_NO_FILES = FolderPlan(changed=[], reached=[], peak_bytes=0, peak_files=0)
_MISSED = "Your tests miss this fault."
_NEVER_CALLED = "Your tests never call the code to be tested. Import it from `{}`, and not from a copy."
_NO_TESTS = "No test ran. Name each one test_..., as a function or as a method of a unittest.TestCase."


class _Unloadable(Exception):
    """An implementation cannot be imported, which is the author's fault."""


@dataclass
class _Run:
    """What happened with one implementation."""

    calls: list[tuple[bytes, int]] = field(default_factory=list)
    """Each message of the tests, and a hash of its answer."""
    failures: list[tuple[str, list[Line]]] = field(default_factory=list)
    passed: int = 0
    fault: Fault | None = None
    cpu_seconds: float = 0
    memory_mb: float = 0

    @property
    def failed(self) -> bool:
        return bool(self.failures or self.fault or not self.passed)


class StudentTestsRun:
    """Grades submitted tests. Case 0 is for the right implementations, each other for a faulty one."""

    def __init__(
        self,
        collected: Collected,
        tested: Tested,
        job: RunJob,
        launcher: Launcher,
        starting: Callable[[int], None],
    ) -> None:
        self._collected = collected
        self._suite, self._tested = collected.suite, tested
        self._job = job
        self._launcher = launcher
        self._starting = starting
        self._runs = 0
        own = {path: content for path, content in job["program"]["files"].items() if path != "pytest.ini"}
        self._files = given_files(self._suite, Program(files=own, cells={}))
        self._disk = disk_limit(_NO_FILES, self._files)
        paths = tuple(filter(is_test_file, own))
        mentioned = any(b"hypothesis" in content for content in own.values())
        self._request = p.RunStudentTests(self._tested["module"], paths, job["seed"], mentioned)

    def run(self) -> RunFacts:
        positions = self._job.get("only", range(len(self._collected.cases)))
        try:
            cases = self._judge([position for position in positions if position])
        except _Unloadable as error:
            cases = {position: _facts(position, "error", str(error)) for position in positions}
        return RunFacts(
            cases=[cases[position] for position in positions if position in cases],
            load_failures=[],
            loaded=True,
            defined={},
            import_cpu_seconds=0,
        )

    def _judge(self, faults: list[int]) -> dict[int, CaseFacts]:
        """The cases' facts. Faults get none unless the tests always pass on every right implementation."""
        right = list(self._tested["right"])
        cases = {0: _facts(0, "passed")}
        for name in right:
            if (run := self._run(name, self._tested["right"][name], is_right=True)).failed:
                return {0: self._refusal(name, run, "")}
            cases[0]["cpu_seconds"] = max(cases[0]["cpu_seconds"], run.cpu_seconds)
            cases[0]["memory_mb"] = max(cases[0]["memory_mb"], run.memory_mb)
        controls = max(len(faults), _LEAST_CONTROLS) if faults and not self._is_trusted else 0
        order: list[str | int] = [*faults, *islice(cycle(right), controls)]
        SystemRandom().shuffle(order)
        for each in order:
            if isinstance(each, int):
                cases[each] = self._try_fault(each)
            elif (run := self._run(each, self._tested["right"][each], is_right=True)).failed:
                return {0: self._refusal(each, run, " They passed on it before: take chance out of them.")}
        return cases

    @property
    def _is_trusted(self) -> bool:
        """Whether these are the author's own tests."""
        return "plan" not in self._job or self._job.get("inspect", False)

    def _try_fault(self, position: int) -> CaseFacts:
        name = self._collected.cases[position]["node_id"]
        try:
            run = self._run(name, self._tested["faulty"][position - 1], is_right=False)
        except _Unloadable as error:
            return _facts(position, "error", str(error))
        if run.failed and self._reference_differs(run):
            return _facts(position, "passed")
        # The first message is the import, which is made for them.
        told = _MISSED if len(run.calls) > 1 else _NEVER_CALLED.format(self._tested["module"])
        facts = _facts(position, "failed", told)
        facts["summary"] = told
        if run.failed:
            facts["message"] = (
                "The tests fail on it, but it answered each of their calls as the reference does."
            )
        return facts

    def _refusal(self, name: str, run: _Run, remark: str) -> CaseFacts:
        lines = [f"- {text}" for text, _ in run.failures]
        traceback = run.failures[0][1] if run.failures else []
        if fault := run.fault:
            lines.append(f"{fault.text} {fault.detail}".strip())
            traceback = list(fault.lines) or traceback
        if self._tested["faulty"] and not self._is_trusted:
            name = "a right implementation, so they earn nothing"
        heading = f"Your tests do not pass on {name}.{remark}" if lines else _NO_TESTS
        facts = _facts(0, fault.verdict if fault else "failed", "\n".join([heading, *lines]))
        facts["summary"], facts["traceback"] = heading, traceback
        return facts

    def _run(self, name: str, source: str, *, is_right: bool) -> _Run:
        self._runs += 1
        self._starting(self._runs)
        run = _Run()
        child, folder = self._launcher.start_plain(self._suite["memory_mb"], notebook=False)
        tests = Process(child, folder, self._suite["memory_mb"], self._disk)
        try:
            # Before the student's files are there to be imported.
            with self._implementation(name, source, folder, is_right=is_right) as implementation:
                write_files(folder, self._files)
                with suppress(Halt):
                    self._relay(tests, implementation, run, _FAILURES_LISTED if is_right else 1)
                run.fault = tests.fault or implementation.fault
                run.cpu_seconds, run.memory_mb = tests.watch.cpu_seconds, tests.watch.memory_mb
        finally:
            tests.stop()
            remove_folder(folder)
        return run

    def _relay(self, tests: Process, implementation: Process, run: _Run, most_failures: int) -> None:
        tests.watch.allow(Budget(self._suite["import_cpu_seconds"]))
        collected, size = False, 0
        try:
            tests.channel.send(p.PLAIN_MESSAGES.flatten(self._request))
            while len(run.failures) < most_failures:
                if type(received := tests.channel.read()[0]) is bytes:
                    if (size := size + len(received) + 200) > _CALLS_MB << 20:
                        tests.halt(too_much(f"its calls may send {_CALLS_MB} MB in all"))
                    answer = _ask(implementation, received)
                    run.calls.append((received, hash(answer)))
                    if answer is None:
                        return
                    tests.channel.send(answer)
                    continue
                match p.PLAIN_MESSAGES.parse(received):
                    case p.Ready() if not collected:
                        collected = True
                        tests.watch.allow(Budget(self._suite["test_cpu_seconds"]))
                    case p.TestFailed(name, reason, traceback):
                        text = " ".join(f"{name[:200] or 'While loading'}: {shorten(reason)}".split())
                        run.failures.append((text, read_lines(traceback)))
                    case p.TestsEnded(passed):
                        run.passed = passed
                        return
                    case _:
                        tests.halt(GARBLED)
        except (EOFError, OSError):
            tests.halt(None)
        except (Garbled, TooBig, TypeError, ValueError, IndexError):
            tests.halt(GARBLED)

    @contextmanager
    def _implementation(self, name: str, source: str, folder: Path, *, is_right: bool) -> Iterator[Process]:
        suite, tested = self._suite, self._tested
        write_files(folder, {path: self._files[path] for path in given_paths(suite)})
        child = self._launcher.start_student(folder, suite["memory_mb"], notebook=False, private=True)
        # What the tests write in the folder must not end this process.
        process = Process(child, folder, suite["memory_mb"], UNLIMITED)
        try:
            process.watch.allow(Budget(suite["import_cpu_seconds"]))
            connection = Connection.outside_tests(process, self._collected.policy, folder)
            connection.events.append(BeginCase(0))
            request = Implement(tested["module"], source, tuple(tested["names"]))
            connection.send(REQUEST, REQUESTS.flatten(request))
            if (problem := _ask(process, None)) != b"":
                why = process.fault.text if process.fault else problem
                raise _Unloadable(f"{name} cannot be imported. {why!s}")
            process.watch.allow(
                Budget(suite["test_cpu_seconds"] * (1 if is_right else _PATIENCE_WITH_FAULTS))
            )
            yield process
        finally:
            process.stop()

    def _reference_differs(self, run: _Run) -> bool:
        """Whether the reference answers the calls otherwise, or writes files, which are not replayed."""
        name, source = next(iter(self._tested["right"].items()))
        folder = SharedFolder(self._launcher, {}, set())
        try:
            with self._implementation(name, source, folder.path, is_right=True) as reference:
                before = _change_times(folder.path)
                for message, answer in run.calls:
                    if hash(_ask(reference, message)) != answer:
                        # Calls that take the reference past a limit too show no fault.
                        return not reference.fault
                return _change_times(folder.path) != before
        finally:
            folder.remove()


def _ask(implementation: Process, message: bytes | None) -> bytes | None:
    """Sends the message, if any, and gives the answer. None if the process ended; its fault is then set."""
    with suppress(EOFError, OSError, Garbled, TooBig, ValueError):
        if message is not None:
            implementation.channel.send(message)
        answer: bytes = implementation.channel.read()[0]
        return answer
    with suppress(Halt):
        implementation.halt(None)
    return None


def _change_times(folder: Path) -> dict[Path, int]:
    return {path: path.lstat().st_ctime_ns for path in [folder, *folder.rglob("*")]}


def _facts(position: int, verdict: Verdict, message: str = "") -> CaseFacts:
    facts = new_facts(position, verdict) | {"exact": True}
    if verdict != "passed":
        facts["message"] = message
    return facts
