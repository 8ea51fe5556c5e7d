"""The submission as the judge sees it: a work folder and a process, started again after each fault."""

import io
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from subprocess import CompletedProcess
from types import SimpleNamespace
from typing import Any, NoReturn

from sandbox.judge.bridge.call_log import CallLog, ForcedFailure
from sandbox.judge.bridge.connection import Connection
from sandbox.judge.bridge.permissions import OverflowGuard
from sandbox.judge.bridge.script import module_path, run_script
from sandbox.judge.bridge.show import shorten
from sandbox.judge.bridge.work_folder import SharedFolder, given_files, given_paths
from sandbox.judge.limits.faults import Halt
from sandbox.judge.limits.process import Launcher, Process
from sandbox.judge.limits.watch import Budget, disk_limit
from sandbox.protocol import OUTPUT_MB, FolderPlan, Line, LoadFailure, Program, Suite
from sandbox.wire import requests as r
from sandbox.wire.access import AccessPolicy
from sandbox.wire.exceptions import text_of
from sandbox.wire.kinds import typed

_MAX_FATAL_CELLS = 3
INPUT_AT_IMPORT = (
    "input() was called while your file was being imported, and nobody is there to type. "
    'Move it into a function, or under `if __name__ == "__main__":`.'
)
INPUT_IN_CELL = (
    "input() was called, and nobody is there to type when a notebook is graded. "
    "Write the value into the cell, or take that line out."
)
INPUT_IN_CASE = "input() was called, but this case gives your code nothing to read."


class NoInput(io.TextIOBase):
    def __init__(self, message: str) -> None:
        self._message = message
        self.buffer = self

    def readline(self, size: int | None = -1) -> NoReturn:
        raise EOFError(self._message)

    read = readline


class StudentRunner:
    def __init__(
        self,
        suite: Suite,
        program: Program,
        launcher: Launcher,
        policy: AccessPolicy,
        folder_plan: FolderPlan | None,
    ) -> None:
        self.suite = suite
        self.program = program
        self.launcher = launcher
        self.policy = policy
        self.folder_plan = folder_plan
        self.load_failures: list[LoadFailure] = []
        self.import_cpu_seconds = 0.0
        self.case_budget = Budget(suite["test_cpu_seconds"])
        self.constant: str | None = None
        self.in_case = False
        self.between_cells: Callable[[float], bool] | None = None
        """Called with the number of the main notebook's next cell. It gives False if the process ended."""
        self.notebook: Any = None
        """The module that the cells run in."""
        self.overflow_guard = OverflowGuard(lambda: self.record.permissions)
        self._files = given_files(suite, program)
        self._disk_limit = disk_limit(folder_plan, program["files"])
        self._variables = dict(os.environ)
        self._fatal: list[LoadFailure] = []

    @property
    def process(self) -> Process:
        return self.connection.process

    @property
    def record(self) -> CallLog:
        return self.connection.record

    @property
    def stopped(self) -> bool:
        return self.process.stopped

    @property
    def unloadable(self) -> set[str]:
        return self.suite["names"].keys() - self._modules.keys() - self._scripts

    def start(self) -> None:
        """Gives a new folder and process, with as much of the submission imported as will import."""
        while True:
            self.folder = SharedFolder(self.launcher, self._files, given_paths(self.suite))
            self.first_change_times = {} if self.folder_plan else self.folder.change_times()
            os.chdir(self.folder.path)
            tempfile.tempdir = str(self.folder.path)
            self.connection = self._new_connection()
            if self._load():
                return
            self.stop()

    def _new_connection(self) -> Connection:
        folder, memory_mb = self.folder.path, self.suite["memory_mb"]
        child = self.launcher.start_student(folder, memory_mb, notebook=bool(self.program["cells"]))
        process = Process(child, folder, memory_mb, self._disk_limit)
        connection = Connection(process, self.policy, str(folder), self._variables)
        connection.inspect = self.overflow_guard.inspect
        return connection

    def stop(self) -> None:
        self.process.stop()
        os.chdir(self.policy.folder)
        self.folder.remove()

    def _load(self) -> bool:
        """Imports the submission. False if a cell or module ended the process: the next try leaves it out."""
        connection = self.connection
        self._modules: dict[str, Any] = {}
        self._scripts: set[str] = set()
        """Modules that can be run, and are imported only if a case asks."""
        self._values: dict[object, tuple[object, Any]] = {}
        self.load_failures = list(self._fatal)
        names = self.suite["names"]
        expected = tuple(name for module in names.values() for name in module)
        connection.events += [r.BeginCase(0), r.ExpectClasses(expected)]
        self.import_cpu_seconds = 0
        self._resume_loading()
        # Notebooks come first, since only running their cells makes them importable.
        for module in sorted(names, key=lambda name: module_path(name) not in self.program["cells"]):
            if not all(self._load_step(module, *step) for step in self._steps(module)):
                return False
        self.load_failures.sort(key=lambda failure: failure["cell"] or 0)
        self._pause_loading()
        return True

    def _resume_loading(self) -> None:
        self.connection.streams = SimpleNamespace(stdout=NullOutput(), stderr=NullOutput())
        self.connection.output_limit = float("inf")
        self.process.watch.allow(Budget(self.suite["import_cpu_seconds"], -self.import_cpu_seconds))

    def _pause_loading(self) -> None:
        self.import_cpu_seconds += self.process.watch.cpu_seconds
        self.connection.output_limit = OUTPUT_MB << 20
        self.connection.streams = sys
        if self.constant:
            self.connection.events.append(r.AnswerWith(self.constant))

    @contextmanager
    def loading_paused(self) -> Iterator[None]:
        """Stops the import's clock while a case runs between cells. The cells still share one limit."""
        self._pause_loading()
        yield
        if not self.stopped:
            self._resume_loading()

    def _steps(self, module: str) -> list[tuple[int | None, r.Request]]:
        if module in abandoned_modules(self._fatal):
            return []
        if module not in self.suite.get("scripts", ()) or self.program.get("import_scripts"):
            return self._import_steps(module)
        if module_path(module) in self.program["cells"]:
            self._scripts.add(module)
            return []
        if module_path(module) in self._files:
            return [(None, r.Compile(str(self.folder.path / module_path(module))))]
        return [(None, r.Import(module))]

    def _import_steps(self, module: str) -> list[tuple[int | None, r.Request]]:
        if module_path(module) not in self.program["cells"]:
            return [(None, r.Import(module))]
        cells = cells_to_run(self.program, module, self._fatal)
        before_each_cell = self.suite["notebook"]["before_each_cell"] if "notebook" in self.suite else ""
        return [
            (None, r.BeginNotebook(module, str(self.folder.path / module_path(module)), before_each_cell)),
            *((number, r.RunCell(number, source)) for number, source in cells),
            (None, r.EndNotebook()),
        ]

    def _load_step(self, module: str, cell: int | None, request: r.Request) -> bool:
        among_cells = module == self.suite["module"] and type(request) in (r.RunCell, r.EndNotebook)
        if among_cells and self.between_cells and not self.between_cells(cell or float("inf")):
            return False
        record = self.connection.record = CallLog()
        failure = LoadFailure(module=module, cell=cell, syntax=False, fatal=False, message="", traceback=[])
        self.connection.streams.stdin = NoInput(INPUT_IN_CELL if cell else INPUT_AT_IMPORT)
        try:
            result = self.connection.request(request)
            if type(request) is r.Compile:
                self._scripts.add(module)
            elif type(request) is r.BeginNotebook:
                self.notebook = result
            elif type(request) in (r.Import, r.EndNotebook):
                self._modules[module] = result
            self.process.watch.check()
            if self.process.fault:
                self.process.halt(None)
        except Halt:
            failure["fatal"] = True
            if self.process.fault:
                fault = self.process.fault.after_printing(record.output_bytes)
                failure["message"] = f"{fault.text} {fault.detail}".strip()
                failure["traceback"] = list(fault.lines)
            if cell and (record.line_reached or failure["traceback"]):
                # The cell is cut at the first line here, which must be where a statement starts.
                start = record.line_reached if 0 < record.line_reached < 10**9 else 1
                place = Line(file=module_path(module), cell=cell, line=start, function="<module>")
                failure["traceback"] = [place, *(line for line in failure["traceback"] if line != place)]
            self._fatal.append(failure)
            return False
        except BaseException as error:
            if record.last_raised is None:
                raise
            failure["syntax"] = isinstance(error, SyntaxError)
            text = str(error.msg) if isinstance(error, SyntaxError) else text_of(error)
            message = f"{type(error).__name__}: {shorten(text)}" if text else f"{type(error).__name__}."
            if advice := record.last_raised.advice:
                message = f"{message.removesuffix('.')}. {advice}"
            if isinstance(error, SystemExit) and cell:
                message = "It calls exit(), which skips the rest of the cell."
            elif isinstance(error, SystemExit):
                message = (
                    'Your file exits while it is imported. Move that under `if __name__ == "__main__":`.'
                )
            failure["message"] = message.strip().replace(f"{self.folder.path}/", "")
            failure["traceback"] = record.last_raised.traceback
            self.load_failures.append(failure)
        return True

    def module(self, name: str) -> Any:
        self.record.touched = True
        if name in self._scripts and name not in self._modules:
            # Whatever it does as it is imported is then part of this case.
            *cells, (_, last) = self._import_steps(name)
            for _, request in cells:
                with suppress(Exception, SystemExit):
                    self.connection.request(request)
            self._modules[name] = self.connection.request(last)
        if name not in self._modules:
            self._fail_as_lacking(f"{module_path(name)} could not be imported.")
        return self._modules[name]

    def attribute(self, module: str, name: str) -> Any:
        # Not through the handle, whose guards are for objects.
        return self.connection.request(r.Get(self.module(module), name))

    def source_path(self, name: str) -> str:
        self.record.touched = True
        return str(self.folder.sources / module_path(name))

    def reload(self, name: str) -> None:
        self.connection.request(r.Reload(self.module(name)))

    def once(self, key: object, compute: Callable[[], Any]) -> Any:
        """Computes a value once for this process. A tuple is its own key; anything else goes by identity."""
        slot = key if type(key) is tuple else id(key)
        if slot not in self._values:
            self._values[slot] = key, compute()
        return self._values[slot][1]

    def lookup(self, module: str, name: str) -> Any:
        """One of a module's top-level values, fetched once. Raises KeyError for a missing name."""
        try:
            return self.once(
                (module, name), lambda: self.connection.request(r.Get(self._modules[module], name))
            )
        except (Exception, SystemExit):
            raise KeyError(name) from None

    def value(self, module: str, name: str) -> Any:
        self.module(module)
        try:
            return self.lookup(module, name)
        except KeyError:
            close = get_close_matches(name, self.defined(module), n=1)
            self._fail_as_lacking(
                f"Your code does not define {name}." + "".join(f" Did you mean it by {c}?" for c in close)
            )

    def defined(self, module: str) -> list[str]:
        return self.names_in(self._modules[module]) if module in self._modules else []

    def names_in(self, module: Any) -> list[str]:
        with suppress(Exception, SystemExit):
            (names,) = typed([self.connection.request(r.Defined(module))], tuple)
            return [name[:200] for name in typed(names[:2000], *[str] * min(len(names), 2000))]
        return []

    def _fail_as_lacking(self, reason: str) -> NoReturn:
        self.record.force_failure(ForcedFailure(reason, lacking=True))
        raise Halt(reason)

    def cannot_cross(self, why: str) -> NoReturn:
        self.connection.cannot_cross(why)

    def threads_remain(self) -> bool:
        reading = self.process.watch.reading
        if reading.threads == 1 and reading.peak_mb:
            return False
        count = self.connection.request(r.CountThreads())
        return type(count) is not int or count != 1 or self.process.threads_linger()

    def changed_something_late(self) -> bool:
        return bool(self.connection.links.idle) and self.connection.request(r.FindLateChanges()) is not False

    def run_script(self, module: str, args: Sequence[str], stdin: str) -> CompletedProcess[str]:
        script = self._new_connection()
        script.record = self.record
        try:
            return run_script(script, self.folder.path, module, args, stdin, self.case_budget, self.program)
        finally:
            self.process.fault = self.process.fault or script.process.fault


def abandoned_modules(failures: list[LoadFailure]) -> set[str]:
    """The modules that are not loaded again, since they ended the process as a whole or in too many cells."""
    fatal = [failure for failure in failures if failure["fatal"]]
    too_many = len(fatal) > _MAX_FATAL_CELLS
    return {failure["module"] for failure in fatal if too_many or not failure["cell"]}


def cells_to_run(program: Program, module: str, failures: list[LoadFailure]) -> list[tuple[int, str]]:
    """The notebook's cells. One that ended the process is cut short before the statement that did it."""
    cells = dict(program["cells"][module_path(module)])
    for failure in failures:
        if failure["fatal"] and failure["module"] == module and (number := failure["cell"]) in cells:
            kept = failure["traceback"][0]["line"] - 1 if failure["traceback"] else 0
            cells[number] = "\n".join(cells[number].split("\n")[:kept])
    return list(cells.items())


class NullOutput(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)
