"""Asks the zygotes for confined processes."""

import os
import secrets
import signal
import socket
import tempfile
from contextlib import closing, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

from sandbox import messages
from sandbox.commands import REPLIES, Done, Reply
from sandbox.folders import remove_folder, write_files
from sandbox.protocol import SandboxError
from sandbox.supervisor import processes
from sandbox.supervisor.zygotes import (
    CONFINED,
    PACKET_BYTES,
    ZYGOTE_REQUESTS,
    ConnectForNotebooks,
    Finish,
    Start,
    StartPlainZygote,
    ZygoteRequest,
    run_student_zygote,
)


def _pair() -> tuple[socket.socket, socket.socket]:
    return socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)


def _packet(connection: socket.socket) -> Any:
    if not (data := connection.recv(PACKET_BYTES)):
        raise SandboxError("A zygote ended unexpectedly.")
    return messages.unpack(data)


class _Control:
    """A connection to one zygote. When it closes, every process that it started is killed."""

    def __init__(self, through: "socket.socket | _Control") -> None:
        """Given a listener, connects to its zygote. Given a connection, to the notebook zygote behind it."""
        self._socket, far = _pair()
        with far:
            if isinstance(through, _Control):
                through.ask(ConnectForNotebooks(), far)
            else:
                socket.send_fds(through, [b"."], [far.fileno()])

    def ask(self, request: ZygoteRequest, *sockets: socket.socket) -> int:
        socket.send_fds(self._socket, [ZYGOTE_REQUESTS.pack(request)], [each.fileno() for each in sockets])
        return int(_packet(self._socket))

    def close(self) -> None:
        self._socket.close()


class StudentZygote:
    """The supervisor's end. Create it before reading anything from the host."""

    def __init__(self, packages: list[str], work_root: Path) -> None:
        self.work_root = work_root
        self.user: int | None = None
        """The one that confined processes run as, if not ours. Known after the greeting."""
        self.listener, far = _pair()
        with far:
            self._pid = processes.fork(
                partial(run_student_zygote, far, packages, work_root), keep=[far.fileno()]
            )

    def greeting(self) -> Reply:
        reply = REPLIES.parse(_packet(self.listener))
        if isinstance(reply, Done):
            self.user = reply.result.pop("user")
        return reply

    def close(self) -> None:
        processes.finish(self._pid)


class PlainZygote:
    """A judge zygote's end. pytest is tied to one folder, so each process gets a new one of the same name."""

    def __init__(self, students: StudentZygote, settings: tuple[Any, ...], files: dict[str, bytes]) -> None:
        self.folder = students.work_root / f"plain-{secrets.token_hex(8)}"
        self.folder.mkdir()
        write_files(self.folder, files)
        self.listener, far = _pair()
        with far, closing(_Control(students.listener)) as control:
            control.ask(StartPlainZygote(str(self.folder), list(settings)), far)
        _packet(self.listener)
        remove_folder(self.folder)


class ForkedChild:
    def __init__(self, control: _Control, request: Start) -> None:
        self._control = control
        near, far = socket.socketpair()
        with far:
            self.pid = control.ask(request, far)
        self.reader: IO[bytes] = os.fdopen(os.dup(near.fileno()), "rb")
        self.writer: IO[bytes] = os.fdopen(near.detach(), "wb")
        # Until it says so, the process is ours: a failure to confine it is not the student's crash.
        if self.reader.read(1) != CONFINED:
            raise SandboxError("A process could not be confined.")

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGKILL)

    def finish(self) -> int:
        status = self._control.ask(Finish(self.pid))
        self.reader.close()
        with suppress(OSError):
            self.writer.close()
        return status


class ForkLauncher:
    """Starts the processes of one job. When it closes, they are all killed."""

    def __init__(self, students: StudentZygote, plain: PlainZygote | None = None) -> None:
        self._students = students
        self._plain = plain

    @cached_property
    def _student_control(self) -> _Control:
        return _Control(self._students.listener)

    @cached_property
    def _plain_control(self) -> _Control:
        assert self._plain is not None
        return _Control(self._plain.listener)

    @cached_property
    def _student_notebook_control(self) -> _Control:
        return _Control(self._student_control)

    @cached_property
    def _plain_notebook_control(self) -> _Control:
        return _Control(self._plain_control)

    def new_folder(self) -> Path:
        # The name is a secret, and its parent cannot be listed.
        return Path(tempfile.mkdtemp(dir=self._students.work_root))

    def start_student(self, folder: Path, memory_mb: int, *, notebook: bool) -> ForkedChild:
        control = self._student_notebook_control if notebook else self._student_control
        return ForkedChild(control, Start(str(folder), memory_mb))

    def start_plain(self, memory_mb: int, *, notebook: bool) -> tuple[ForkedChild, Path]:
        assert self._plain is not None
        self._plain.folder.mkdir(mode=0o700)
        control = self._plain_notebook_control if notebook else self._plain_control
        return ForkedChild(control, Start(str(self._plain.folder), memory_mb)), self._plain.folder

    def self_test(self, secret_paths: list[str]) -> list[str]:
        folder = self.new_folder()
        child = ForkedChild(self._student_control, Start(str(folder), 64, self_test=True))
        messages.send(child.writer, secret_paths)
        found: list[str] = messages.receive(child.reader)
        child.finish()
        folder.rmdir()
        return found

    def close(self) -> None:
        for control in vars(self).values():
            if isinstance(control, _Control):
                control.close()
