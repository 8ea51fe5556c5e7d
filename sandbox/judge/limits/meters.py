"""Reads what a student process is using, from outside it."""

import os
import sys
import time
from contextlib import suppress
from os import close, scandir
from pathlib import Path
from typing import NamedTuple

_MAX_FOLDER_DEPTH = 100


class Usage(NamedTuple):
    peak_mb: float = 0
    threads: int = 1
    runnable: bool = False


class DiskUse(NamedTuple):
    size: float
    files: float

    def exceeds(self, other: "DiskUse") -> bool:
        return self.size > other.size or self.files > other.files


UNLIMITED = DiskUse(float("inf"), float("inf"))


class Meter:
    """The meter for a system without /proc. It sees nothing, so all of a process's time counts as waiting."""

    def is_current(self) -> bool:
        """Whether its measurements are fresh, and not ones that were taken earlier."""
        return True

    def cpu_seconds(self) -> float:
        return 0

    def read(self) -> Usage:
        return Usage()

    def any_thread_runnable(self) -> bool:
        return False

    def has_ended(self) -> bool:
        return False

    def unlinked_bytes(self) -> int:
        return 0

    def close(self) -> None:
        pass


class LinuxMeter(Meter):
    def __init__(self, pid: int) -> None:
        self._proc = f"/proc/{pid}"
        # What clock_getcpuclockid(3) gives: all threads, and readable across users.
        self._clock = (~pid << 3) | 2
        # Bound now, since a test may patch these modules.
        self._read_clock, self._read_file = time.clock_gettime, os.pread
        self._status = os.open(f"{self._proc}/status", os.O_RDONLY)
        self._cpu = 0.0

    def cpu_seconds(self) -> float:
        with suppress(OSError):
            self._cpu = self._read_clock(self._clock)
        return self._cpu

    def read(self) -> Usage:
        try:
            status = self._read_file(self._status, 4096, 0)
        except OSError:
            return Usage()
        # The peak, unlike the present size, does not depend on when we happen to look.
        peak = _field(status, b"\nVmHWM:") or _field(status, b"\nVmRSS:") or b"0"
        threads = _field(status, b"\nThreads:") or b"1"
        return Usage(int(peak) / 1024, int(threads), _field(status, b"\nState:") in (b"R", b"D"))

    def any_thread_runnable(self) -> bool:
        with suppress(OSError):
            states = (p.read_bytes().rpartition(b") ")[2][:1] for p in Path(self._proc).glob("task/*/stat"))
            return b"R" in states
        return True

    def has_ended(self) -> bool:
        return not self.read().peak_mb

    def unlinked_bytes(self) -> int:
        with suppress(OSError), scandir(f"{self._proc}/fd") as open_files:
            return sum(s.st_size for s in (file.stat() for file in open_files) if s.st_nlink == 0)
        return 0

    def close(self) -> None:
        close(self._status)


def _field(status: bytes, name: bytes) -> bytes:
    start = status.find(name)
    return status[start + len(name) : start + 40].split()[0] if start >= 0 else b""


def meter_for(pid: int) -> Meter:
    return LinuxMeter(pid) if sys.platform == "linux" and hasattr(time, "clock_gettime") else Meter()


def disk_use(folder: str, most_files: float) -> DiskUse:
    """The folder's size and file count. Unlimited if it is too crowded, too deep or unreadable to measure."""
    total = count = 0
    pending = [(folder, 0)]
    while pending:
        path, depth = pending.pop()
        try:
            with scandir(path) as entries:
                for entry in entries:
                    count += 1
                    if count > most_files or depth > _MAX_FOLDER_DEPTH:
                        return UNLIMITED
                    if entry.is_dir(follow_symlinks=False):
                        pending.append((entry.path, depth + 1))
                    else:
                        total += entry.stat(follow_symlinks=False).st_size
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return UNLIMITED
    return DiskUse(total, count)
