"""Tries, from a confined process, each thing that a submission must not be able to do."""

import os
import socket
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

_SHARED_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue")


def breaches(secrets: list[str]) -> list[str]:
    """What worked and should not have."""
    found = []
    for what, attempt in _attempts(secrets):
        try:
            attempt()
        except OSError:
            continue
        found.append(what)
    return found


def _attempts(secrets: list[str]) -> Iterator[tuple[str, Callable[[], object]]]:
    yield "open a socket", lambda: socket.socket().close()
    yield "start a process", lambda: os.fork() or os._exit(0)
    yield "signal another process", lambda: os.kill(os.getppid(), 0)
    for path in (f"/proc/{os.getppid()}/mem", *secrets):
        yield f"read {path}", partial(_read, path)
    for folder in _SHARED_FOLDERS:
        yield f"write in {folder}", partial(_write, Path(folder, f"grader-self-test-{os.getpid()}"))


def _read(path: str) -> None:
    os.close(os.open(path, os.O_RDONLY))


def _write(path: Path) -> None:
    path.touch(exist_ok=False)
    path.unlink()
