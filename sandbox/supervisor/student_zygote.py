"""Forks student processes. It has never held a test or a submission: a fork copies freed memory too."""

import gc
import os
import signal
import socket
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

import msgpack

from sandbox import messages
from sandbox.protocol import SandboxError
from sandbox.supervisor import processes

_MESSAGE_BYTES = 1 << 16


def _pair() -> tuple[socket.socket, socket.socket]:
    return socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)


class StudentZygote:
    """The supervisor's end. Create it before reading anything from the host."""

    def __init__(self, packages: list[str], work_root: Path) -> None:
        self.work_root = work_root
        self.door, far = _pair()
        self._pid = processes.fork(partial(_serve, far, packages, work_root), keep=[far.fileno()])
        far.close()

    def greeting(self) -> Any:
        return msgpack.unpackb(self.door.recv(_MESSAGE_BYTES))

    def close(self) -> None:
        processes.finish(self._pid)


class ForkedChild:
    def __init__(self, control: socket.socket, request: list[Any]) -> None:
        self._control = control
        near, far = socket.socketpair()
        with far:
            socket.send_fds(control, [msgpack.packb(request)], [far.fileno()])
        self.pid: int = msgpack.unpackb(control.recv(_MESSAGE_BYTES))
        self.reader: IO[bytes] = os.fdopen(os.dup(near.fileno()), "rb")
        self.writer: IO[bytes] = os.fdopen(near.detach(), "wb")
        # Until it says so, the process is ours: a failure to confine it is not the student's crash.
        if self.reader.read(1) != b"!":
            raise SandboxError("A process could not be confined.")

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGKILL)

    def finish(self) -> int:
        self._control.send(msgpack.packb(["finish", self.pid]))
        status: int = msgpack.unpackb(self._control.recv(_MESSAGE_BYTES))
        self.reader.close()
        with suppress(OSError):
            self.writer.close()
        return status


class ForkLauncher:
    """One judge's line to the zygote. When it closes, every process that it started is killed."""

    def __init__(self, zygote: StudentZygote) -> None:
        self._work_root = zygote.work_root
        self._control, far = _pair()
        with far:
            socket.send_fds(zygote.door, [b"."], [far.fileno()])

    def new_folder(self) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self._work_root))
        # The name is a secret, and its parent cannot be listed.
        folder.chmod(0o777)
        return folder

    def start(self, folder: Path, memory_mb: int) -> ForkedChild:
        return ForkedChild(self._control, ["student", str(folder), memory_mb])

    def self_test(self, secrets: list[str]) -> list[str]:
        folder = self.new_folder()
        child = ForkedChild(self._control, ["self-test", str(folder), 64])
        messages.send(child.writer, secrets)
        found: list[str] = messages.receive(child.reader)
        child.finish()
        folder.rmdir()
        return found

    def close(self) -> None:
        self._control.close()


def _serve(door: socket.socket, packages: list[str], work_root: Path) -> None:
    from sandbox.student.offered import Offered
    from sandbox.student.server import serve
    from sandbox.supervisor import selftest
    from sandbox.supervisor.confinement import Confinement

    try:
        offered = Offered(packages)
        confinement = Confinement(offered.paths, work_root)
    except SandboxError as error:
        door.send(msgpack.packb(["refused", str(error)]))
        return
    offered.preload()
    gc.freeze()
    gc.enable()

    def child(channel: int, role: str, folder: str, memory_mb: int) -> None:
        confinement.apply(folder, memory_mb)
        os.dup2(1, 2)
        reader, writer = os.fdopen(channel, "rb"), os.fdopen(channel, "wb", closefd=False)
        os.write(channel, b"!")
        if role == "student":
            serve(reader, writer, folder, offered)
        messages.send(writer, selftest.breaches(messages.receive(reader)))

    door.send(msgpack.packb(["ok", {"versions": offered.versions, "enforces": confinement.enforces}]))
    while descriptors := socket.recv_fds(door, 1, 1)[1]:
        children: set[int] = set()
        with socket.socket(fileno=descriptors[0]) as control, suppress(ConnectionError):
            while (received := socket.recv_fds(control, _MESSAGE_BYTES, 1))[0]:
                request, channel = msgpack.unpackb(received[0]), received[1]
                if request[0] == "finish":
                    children.remove(request[1])
                    control.send(msgpack.packb(processes.finish(request[1])))
                else:
                    pid = processes.fork(partial(child, channel[0], *request), keep=channel)
                    children.add(pid)
                    os.close(*channel)
                    control.send(msgpack.packb(pid))
        for pid in children:
            processes.finish(pid)
