"""A judge with no supervisor and no confinement, for `check` and `unsafe`. It needs nothing of Linux.

python -m sandbox.judge FOLDER PACKAGE... loads one suite, runs one submission and exits.
"""

import os
import queue
import subprocess
import sys
import tempfile
import threading
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NoReturn

from sandbox.own_builtins import protect_from_patches

protect_from_patches()

from sandbox import messages
from sandbox.commands import COMMANDS, REPLIES, BadSuite, Done, Failed, Load, Refused, RunIsolated
from sandbox.folders import remove_folder, write_files
from sandbox.judge.limits.meters import Meter, meter_for
from sandbox.protocol import SandboxError, SuiteError
from sandbox.stdio import StartUnconfined, take_stdio

if TYPE_CHECKING:
    from sandbox.judge.suite.collection import Collected

# Bound now, since a test may patch these.
_Popen, _make_folder = subprocess.Popen, tempfile.mkdtemp
_MOST_STARTING = min(os.cpu_count() or 1, 6)


class Subprocess:
    def __init__(self, module: str, packages: list[str], environment: dict[str, str]) -> None:
        command = [sys.executable, "-P", "-m", module, *packages]
        pipe = subprocess.PIPE
        self._process = _Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment, cwd=sys.prefix
        )
        assert self._process.stdout and self._process.stdin
        self.reader: IO[bytes] = self._process.stdout
        self.writer: IO[bytes] = self._process.stdin
        self.pid = self._process.pid

    def meter(self) -> Meter:
        return meter_for(self.pid)

    def kill(self) -> None:
        self._process.kill()

    def finish(self) -> int:
        self.kill()
        return self._process.wait()


class SubprocessLauncher:
    def __init__(self, root: Path, packages: list[str]) -> None:
        self.settings: tuple[Any, ...] = ()
        self.settings_files: dict[str, bytes] = {}
        self._root = root
        self._packages = packages
        self._environment = dict(os.environ)
        self._children: list[Subprocess] = []
        self._started_ahead: dict[str, list[Subprocess]] = defaultdict(list)
        self._taken: Counter[str] = Counter()

    def start_ahead(self, module: str, count: int = 1) -> None:
        """Lets this many processes start up while this one is busy."""
        while len(self._started_ahead[module]) < count:
            self._children.append(Subprocess(module, self._packages, self._environment))
            self._started_ahead[module].append(self._children[-1])

    def _take(self, module: str) -> Subprocess:
        # Most checks need one process. Each run of a script needs another, so those start side by side.
        self._taken[module] += 1
        self.start_ahead(module, min(self._taken[module], _MOST_STARTING))
        return self._started_ahead[module].pop(0)

    def new_folder(self, files: Mapping[str, bytes]) -> Path:
        write_files(folder := Path(_make_folder(dir=self._root)), files)
        return folder

    def start_student(
        self, folder: Path, memory_mb: int, *, notebook: bool, private: bool = False
    ) -> Subprocess:
        child = self._take("sandbox.student")
        messages.send(child.writer, StartUnconfined(str(folder), notebook))
        messages.receive(child.reader)
        return child

    def start_plain(self, memory_mb: int, *, notebook: bool) -> tuple[Subprocess, Path]:
        child, folder = self._take("sandbox.plain"), self.new_folder(self.settings_files)
        messages.send(child.writer, StartUnconfined(str(folder), notebook, self.settings))
        messages.receive(child.reader)
        return child, folder

    def shut_down(self) -> NoReturn:
        for child in self._children:
            child.finish()
        os.chdir(sys.prefix)
        remove_folder(self._root)
        os._exit(0)


def main() -> None:
    reader, writer = take_stdio()
    root, packages = Path(sys.argv[1]), sys.argv[2:]
    launcher = SubprocessLauncher(root, packages)
    launcher.start_ahead("sandbox.student")
    commands: queue.SimpleQueue[Any] = queue.SimpleQueue()

    from sandbox.judge.jobs import Jobs
    from sandbox.judge.suite.collection import collect
    from sandbox.judge.suite.settings import PytestSettings
    from sandbox.judge.versions import runtime_versions
    from sandbox.student.offered import OfferedPackages

    def listen() -> None:
        with suppress(EOFError):
            while True:
                commands.put(COMMANDS.receive(reader))
        launcher.shut_down()

    def serve(collected: "Collected") -> NoReturn:
        jobs = Jobs(collected)
        launcher.settings, launcher.settings_files = (
            PytestSettings.of(collected.suite),
            PytestSettings.files(collected.suite),
        )
        threading.Thread(target=listen, daemon=True).start()
        with suppress(BrokenPipeError):
            REPLIES.send(writer, Done(collected.cases))
            while command := commands.get():
                plans = command.job.get("plan", {}).get("cases", ()) if type(command) is RunIsolated else ()
                if any(plan["mode"] in ("checked", "in_process") for plan in plans):
                    launcher.start_ahead("sandbox.plain")
                reply = jobs.perform(command, launcher, set(), lambda _: None)
                REPLIES.send(
                    writer, reply or Failed("The tests could not finish with what the code gave them.")
                )
        launcher.shut_down()

    try:
        versions = runtime_versions() | OfferedPackages(packages).versions
        REPLIES.send(writer, Done({"versions": versions, "enforces": []}))
        load = COMMANDS.receive(reader)
        assert type(load) is Load
        collect(load.suite, launcher.new_folder(load.suite["files"]), serve)
    except SuiteError as error:
        REPLIES.send(writer, BadSuite(*error.args))
    except SandboxError as error:
        REPLIES.send(writer, Refused(str(error)))
    except (EOFError, BrokenPipeError):
        pass
    launcher.shut_down()


main()
