"""A sandbox that is a container: no network, no mounts, nothing writable but one small tmpfs."""

import io
import os
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any

import docker
from docker.errors import DockerException, ImageNotFound
from docker.types import LogConfig
from docker.utils.socket import STDOUT, frames_iter

from sandbox.host.image import build_image, image_tag
from sandbox.host.transport import ENVIRONMENT
from sandbox.protocol import JUDGE_MEMORY_MB, SandboxError

LABEL = "challenge-grader.sandbox"
"""Its value is the id of the process that owns the container."""
_ROOT = "/sandbox"
_ROOT_MB = 1024
_STALE_SECONDS = 60


@contextmanager
def _engine_errors() -> Iterator[None]:
    try:
        yield
    except (DockerException, OSError) as error:
        cause = getattr(error, "explanation", None)
        denied = "Permission denied" in str(error)
        reason = "this user may not use the Docker engine" if denied else "no Docker engine answers"
        raise SandboxError(f"Docker: {cause}" if cause else f"{reason[0].upper()}{reason[1:]}.") from error


def connect() -> docker.APIClient:
    with _engine_errors():
        return docker.from_env().api


class Container:
    def __init__(self, packages: Sequence[str], memory_mb: int, notify: Callable[[str], None]) -> None:
        # A client is not safe to share between threads.
        self._client = connect()
        with _engine_errors():
            try:
                self.id = self._create(packages, memory_mb)
            except ImageNotFound:
                build_image(self._client, packages, notify)
                self.id = self._create(packages, memory_mb)
            try:
                self._attach_and_start()
            except BaseException:
                self.wait()
                raise
        with suppress(DockerException, OSError):
            self._sweep()

    def _create(self, packages: Sequence[str], memory_mb: int) -> str:
        # The watch enforces the student's limit. This one only keeps the host safe.
        memory = f"{2 * memory_mb + JUDGE_MEMORY_MB + _ROOT_MB}m"
        limits = self._client.create_host_config(
            auto_remove=True,
            network_mode="none",
            ipc_mode="none",
            read_only=True,
            tmpfs={_ROOT: f"size={_ROOT_MB}m,nr_inodes=100k", "/dev/mqueue": "size=4k,mode=0"},
            cap_drop=["ALL"],
            cap_add=["SETUID", "SETGID", "KILL", "DAC_OVERRIDE", "FOWNER"],
            security_opt=["no-new-privileges"],
            mem_limit=memory,
            memswap_limit=memory,
            pids_limit=1024,
            # Any other driver would write the protocol, hidden tests included, to the host's disk.
            log_config=LogConfig(type="none"),
        )
        created = self._client.create_container(
            image_tag(packages),
            ["python", "-P", "-m", "sandbox.supervisor", _ROOT, *packages],
            # Not detached, so that the input ends, and the container with it, when we go away.
            stdin_open=True,
            network_disabled=True,
            environment=ENVIRONMENT | {"PYTHONPATH": "/opt/grader", "HOME": _ROOT, "TMPDIR": _ROOT},
            labels={LABEL: str(os.getpid())},
            host_config=limits,
            use_config_proxy=False,
        )
        return str(created["Id"])

    def _attach_and_start(self) -> None:
        streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
        self._attached: Any = self._client.attach_socket(self.id, streams)
        self._socket = getattr(self._attached, "_sock", self._attached)
        self._socket.settimeout(None)
        self._output = _Output(self._attached)
        self.reader: IO[bytes] = io.BufferedReader(self._output)
        self._client.start(self.id)

    def write(self, data: bytes) -> None:
        self._socket.sendall(data)

    def last_words(self) -> str:
        return self._output.errors.decode(errors="replace")

    def hang_up(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def wait(self) -> None:
        with suppress(DockerException, OSError):
            try:
                self._client.remove_container(self.id, force=True)
            except docker.errors.APIError:
                # It ended by itself and is being removed already.
                self._client.wait(self.id, timeout=10, condition="removed")
        with suppress(AttributeError, OSError):
            self._attached._response.close()
        self._client.close()

    def _sweep(self) -> None:
        """A host that was killed between `create` and `start` leaves a container that never ran."""
        for stale in self._client.containers(all=True, filters={"label": LABEL, "status": "created"}):
            if stale["Created"] < time.time() - _STALE_SECONDS:
                self._client.remove_container(stale["Id"])


class _Output(io.RawIOBase):
    """The container's standard output, out of the engine's multiplexed stream."""

    def __init__(self, attached: Any) -> None:
        self.errors = b""
        self._frames = frames_iter(attached, tty=False)  # type: ignore[no-untyped-call]
        self._pending = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._pending:
            stream, data = next(self._frames, (None, b""))
            if stream is None:
                return 0
            if stream == STDOUT:
                self._pending = memoryview(data)
            else:
                self.errors = (self.errors + data)[-2000:]
        size = min(len(buffer), len(self._pending))
        buffer[:size], self._pending = self._pending[:size], self._pending[size:]
        return size
