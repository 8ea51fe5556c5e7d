"""A judge with no supervisor and no confinement, for `check` and `unsafe`. It needs nothing of Linux.

python -m sandbox.judge FOLDER PACKAGE... loads one suite, carries out one job and exits.
"""

import os
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, NoReturn

from sandbox import messages
from sandbox.folders import remove_folder, write_files
from sandbox.protocol import SandboxError, SuiteError
from sandbox.stdio import take_stdio

if TYPE_CHECKING:
    from sandbox.judge.collection import Collected


class PlainChild:
    def __init__(self, packages: list[str], environment: dict[str, str]) -> None:
        command = [sys.executable, "-P", "-m", "sandbox.student", *packages]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment, cwd=sys.prefix
        )
        assert self._process.stdout and self._process.stdin
        self.reader: IO[bytes] = self._process.stdout
        self.writer: IO[bytes] = self._process.stdin
        self.pid = self._process.pid

    def kill(self) -> None:
        self._process.kill()

    def finish(self) -> int:
        self.kill()
        return self._process.wait()


class PlainLauncher:
    def __init__(self, root: Path, packages: list[str]) -> None:
        self._root = root
        self._packages = packages
        self._environment = dict(os.environ)
        # The first one starts up while we import pytest.
        self._children = [PlainChild(packages, self._environment)]
        self._spare_is_unused = True

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._root))

    def start(self, folder: Path, memory_mb: int) -> PlainChild:
        if not self._spare_is_unused:
            self._children.append(PlainChild(self._packages, self._environment))
        self._spare_is_unused = False
        child = self._children[-1]
        messages.receive(child.reader)
        messages.send(child.writer, str(folder))
        return child

    def shut_down(self) -> NoReturn:
        for child in self._children:
            child.finish()
        os.chdir(sys.prefix)
        remove_folder(self._root)
        os._exit(0)


def main() -> None:
    reader, writer = take_stdio()
    root, packages = Path(sys.argv[1]), sys.argv[2:]
    launcher = PlainLauncher(root, packages)

    from sandbox.judge.collection import collect
    from sandbox.judge.jobs import Jobs
    from sandbox.judge.versions import runtime_versions
    from sandbox.student.offered import Offered

    def watch_host() -> None:
        reader.read(1)
        launcher.shut_down()

    def serve(collected: "Collected") -> NoReturn:
        jobs = Jobs(collected)
        with suppress(EOFError, BrokenPipeError):
            messages.send(writer, ["ok", collected.cases])
            kind, _, job = messages.receive(reader)
            threading.Thread(target=watch_host, daemon=True).start()
            messages.send(writer, jobs.carry_out(kind, job, launcher, set(), lambda _: None))
        launcher.shut_down()

    try:
        versions = runtime_versions() | Offered(packages).versions
        messages.send(writer, ["ok", {"versions": versions, "enforces": []}])
        _, suite = messages.receive(reader)
        folder = launcher.new_folder()
        write_files(folder, suite["files"])
        collect(suite, folder, serve)
    except SuiteError as error:
        messages.send(writer, ["suite", *error.args])
    except SandboxError as error:
        messages.send(writer, ["refused", str(error)])
    except (EOFError, BrokenPipeError):
        pass
    launcher.shut_down()


main()
