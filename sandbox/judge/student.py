"""The submission as the judge sees it: a work folder and a process, started again after each fault."""

import io
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from time import sleep
from types import SimpleNamespace
from typing import Any, NoReturn

from sandbox.folders import remove_folder, write_files
from sandbox.judge.connection import Connection
from sandbox.judge.faults import Halt
from sandbox.judge.lending import Lender
from sandbox.judge.process import Launcher, Process
from sandbox.judge.record import Record
from sandbox.judge.show import shorten
from sandbox.protocol import OUTPUT_MB, LoadFailure, Program, Suite
from sandbox.wire.exceptions import text_of
from sandbox.wire.kinds import typed

_MAX_FATAL_CELLS = 3
_INPUT_AT_IMPORT = (
    "input() was called while your file was being imported, and nobody is there to type. "
    'Move it into a function, or under `if __name__ == "__main__":`.'
)


class NoInput(io.TextIOBase):
    def __init__(self, message: str) -> None:
        self._message = message

    def readline(self, size: int | None = -1) -> NoReturn:
        raise EOFError(self._message)

    read = readline


class Student:
    def __init__(self, suite: Suite, program: Program, launcher: Launcher, lender: Lender) -> None:
        self.suite = suite
        self.program = program
        self.launcher = launcher
        self.lender = lender
        data = {path: content for path, content in suite["files"].items() if path.startswith("data/")}
        self._files = {
            path: content for path, content in program["files"].items() if _fits(path, data)
        } | data
        self.given_bytes = sum(map(len, self._files.values()))
        self.load_failures: list[LoadFailure] = []
        self.needed_unloadable = False
        self.import_cpu_seconds = 0.0
        self.constant: str | None = None
        self.folder = Path(os.devnull)
        self._sources: Path | None = None
        self._fatal_cells: list[LoadFailure] = []
        self._fatal_modules: list[LoadFailure] = []

    @property
    def connection(self) -> Connection:
        return self.process.connection

    @property
    def nothing_loaded(self) -> bool:
        return not self._modules

    def start(self) -> None:
        """Gives a new folder and process, with as much of the submission imported as will import."""
        while True:
            self.folder = self.launcher.new_folder()
            write_files(self.folder, self._files)
            tempfile.tempdir = str(self.folder)
            self.process = self._new_process()
            if self._load():
                return
            self.stop()

    def _new_process(self) -> Process:
        return Process(self.suite, self.launcher, self.lender, self.folder, self.given_bytes)

    def stop(self) -> None:
        self.process.stop()
        remove_folder(self.folder)

    def _load(self) -> bool:
        """False when a cell or module took the process with it: the next try leaves that one out."""
        connection = self.connection
        self._modules: dict[str, Any] = {}
        self._values: dict[tuple[str, str], Any] = {}
        self.load_failures = [*self._fatal_modules, *self._fatal_cells]
        names = self.suite["surface"]["names"]
        connection.events += [
            ("seed", 0),
            ("expect", *(name for module in names.values() for name in module)),
        ]
        connection.streams = SimpleNamespace(
            stdout=_Nowhere(), stderr=_Nowhere(), stdin=NoInput(_INPUT_AT_IMPORT)
        )
        connection.output_limit = float("inf")
        self.process.watch.allow(self.suite["import_cpu_seconds"])
        # Notebooks come first, since only running their cells makes them importable.
        for module in sorted(names, key=lambda name: _path(name) not in self.program["cells"]):
            if any(failure["module"] == module for failure in self._fatal_modules):
                continue
            for cell, request in self._steps(module):
                if not self._load_step(module, cell, request):
                    return False
        self.load_failures.sort(key=lambda failure: failure["cell"] or 0)
        self.import_cpu_seconds = self.process.watch.cpu_seconds
        connection.output_limit = OUTPUT_MB << 20
        connection.streams = sys
        if self.constant:
            connection.events.append(("constant", self.constant))
        return True

    def _steps(self, module: str) -> list[tuple[int | None, tuple[Any, ...]]]:
        cells = self.program["cells"].get(_path(module))
        if cells is None:
            return [(None, ("import", module))]
        fatal = {failure["cell"] for failure in self._fatal_cells if failure["module"] == module}
        path = str(self.folder / _path(module))
        return [(n, ("cell", module, path, n, source)) for n, source in [(0, ""), *cells] if n not in fatal]

    def _load_step(self, module: str, cell: int | None, request: tuple[Any, ...]) -> bool:
        record = self.connection.record = Record()
        failure = LoadFailure(module=module, cell=cell, syntax=False, message="", traceback=[])
        try:
            self._modules[module] = self.connection.request(*request)
            self.process.watch.check()
            if self.process.fault:
                self.process.halt(None)
        except Halt:
            assert self.process.fault is not None
            failure["message"] = f"{self.process.fault.text} {self.process.fault.detail}".strip()
            skippable = cell and len(self._fatal_cells) < _MAX_FATAL_CELLS
            (self._fatal_cells if skippable else self._fatal_modules).append(failure)
            return False
        except BaseException as error:
            if record.last_raised is None:
                raise
            failure["syntax"] = isinstance(error, SyntaxError)
            text = str(error.msg) if isinstance(error, SyntaxError) else text_of(error)
            message = f"{type(error).__name__}: {shorten(text)} {record.last_raised.advice}"
            if isinstance(error, SystemExit):
                message = (
                    'Your file exits while it is imported. Move that under `if __name__ == "__main__":`.'
                )
            failure["message"] = message.strip().replace(f"{self.folder}/", "")
            failure["traceback"] = record.last_raised.traceback
            self.load_failures.append(failure)
        return True

    def module(self, name: str) -> Any:
        if name not in self._modules:
            self.needed_unloadable = True
            self._refuse(f"{_path(name)} could not be imported.")
        return self._modules[name]

    def source_path(self, name: str) -> str:
        """A copy that the submission cannot rewrite."""
        if self._sources is None:
            self._sources = self.launcher.new_folder()
            write_files(
                self._sources, {path: code for path, code in self._files.items() if path.endswith(".py")}
            )
        return str(self._sources / _path(name))

    def reload(self, name: str) -> None:
        self.connection.request("reload", self.module(name))

    def lookup(self, module: str, name: str) -> Any:
        """As `from module import name` would: asked once. Raises KeyError for a missing name."""
        if (module, name) not in self._values:
            try:
                self._values[module, name] = self.connection.request("get", self._modules[module], name)
            except (Exception, SystemExit):
                raise KeyError(name) from None
        return self._values[module, name]

    def value(self, module: str, name: str) -> Any:
        self.module(module)
        try:
            return self.lookup(module, name)
        except KeyError:
            close = get_close_matches(name, self.defined(module), n=1)
            self._refuse(
                f"Your code does not define {name}." + "".join(f" Did you mean it by {c}?" for c in close)
            )

    def defined(self, module: str) -> list[str]:
        with suppress(Exception, SystemExit):
            names = self.connection.request("defined", self._modules[module])
            return [name[:200] for name in typed(names[:2000], *[str] * min(len(names), 2000))]
        return []

    def _refuse(self, reason: str) -> NoReturn:
        self.connection.record.refuse(reason)
        raise Halt(reason)

    def threads_remain(self) -> bool:
        watch = self.process.watch
        if watch.reading.threads == 1 and watch.reading.peak_mb:
            return False
        if self.connection.request("threads") != 1:
            return True
        # A joined thread lingers in the kernel for a moment, and must not cost the next case its state.
        for _ in range(100):
            watch.check()
            if watch.reading.threads == 1:
                return False
            sleep(0.005)
        return True

    def run_script(self, module: str, args: list[str], stdin: str) -> subprocess.CompletedProcess[str]:
        script = self._new_process()
        streams = script.connection.streams = SimpleNamespace(stdout=io.StringIO(), stderr=io.StringIO())
        script.connection.record = self.connection.record
        script.connection.events.append(("seed", 0))
        script.watch.allow(self.suite["test_cpu_seconds"])
        try:
            status = script.connection.request("script", str(self.folder / _path(module)), stdin, *args)
            script.watch.check()
        finally:
            script.stop()
            self.process.fault = self.process.fault or script.fault
        output = (stream.getvalue().replace(f"{self.folder}/", "") for stream in vars(streams).values())
        return subprocess.CompletedProcess([_path(module), *args], *typed([status], int), *output)


def _fits(path: str, data: dict[str, bytes]) -> bool:
    """Whether a file of the student's can be written beside the challenge's data."""
    clashes = path.startswith("data") and any(
        d.startswith(f"{path}/") or path.startswith(f"{d}/") for d in data
    )
    return not clashes and all(len(part.encode()) < 256 for part in path.split("/"))


def _path(module: str) -> str:
    return f"{module.replace('.', '/')}.py"


class _Nowhere(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)
