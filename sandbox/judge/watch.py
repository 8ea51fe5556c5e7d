"""Holds one student process to its limits."""

from collections.abc import Callable
from threading import Event, Lock, Thread
from time import monotonic

from sandbox.judge.faults import Fault, out_of_memory, out_of_time, too_much
from sandbox.judge.meters import Meter, Reading, folder_bytes
from sandbox.protocol import DISK_MB, MAX_THREADS
from sandbox.wire.frames import Channel

_TICK = 0.01
_TICKS_PER_DISK_CHECK = 3
DISK_FULL = too_much(f"it may write {DISK_MB} MB of files, and at most 10,000 of them")


class Watch:
    """Time is charged only while the process computes or sleeps, so a busy machine costs it nothing."""

    def __init__(
        self,
        meter: Meter,
        channel: Channel,
        folder: str,
        given_bytes: int,
        memory_mb: int,
        trip: Callable[[Fault], None],
    ) -> None:
        self._meter = meter
        self._channel = channel
        self._folder = folder
        self._disk_limit = given_bytes + (DISK_MB << 20)
        self._memory_mb = memory_mb
        self._trip = trip
        self._start_mb = meter.read().peak_mb
        self._lock = Lock()
        self._stopped = Event()
        self.reading = Reading()
        self.allow(float("inf"))
        self._thread = Thread(target=self._run, daemon=True)
        self._thread.start()

    def allow(self, cpu_seconds: float) -> None:
        """Starts a new budget."""
        with self._lock:
            self._cpu_limit = cpu_seconds
            self._cpu_start = self._meter.cpu_seconds()
            self._asleep = self._waited = 0.0

    @property
    def cpu_seconds(self) -> float:
        return self._meter.cpu_seconds() - self._cpu_start

    @property
    def memory_mb(self) -> float:
        return max(self.reading.peak_mb - self._start_mb, 0)

    def check(self, *, disk: bool = False) -> None:
        self.reading = self._meter.read()
        if self.memory_mb > self._memory_mb:
            self._trip(out_of_memory(self._memory_mb))
        elif self.cpu_seconds > self._cpu_limit:
            self._trip(out_of_time(self._cpu_limit))
        elif self.reading.threads > MAX_THREADS:
            self._trip(Fault("memory_limit", f"Your code ran more than the limit of {MAX_THREADS} threads."))
        elif disk and folder_bytes(self._folder) + self._meter.unlinked_bytes() > self._disk_limit:
            self._trip(DISK_FULL)

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()
        self._meter.close()

    def _run(self) -> None:
        ticks, then, turn = 0, monotonic(), -1
        while not self._stopped.wait(_TICK):
            ticks += 1
            now = monotonic()
            with self._lock:
                self.check(disk=ticks % _TICKS_PER_DISK_CHECK == 0)
                if self._channel.waiting:
                    # A long gap means that we were not running either.
                    self._charge_wait(min(now - then, 5 * _TICK), silent=turn == self._channel.turn)
            then, turn = now, self._channel.turn

    def _charge_wait(self, seconds: float, *, silent: bool) -> None:
        self._waited += seconds
        busy = self.reading.runnable or (self.reading.threads > 1 and self._meter.any_thread_runnable())
        if silent and not busy:
            self._asleep += seconds
        limit = 2 * self._cpu_limit + 1
        if self._asleep > limit or self._waited > 20 * limit:
            self._trip(Fault("time_limit", f"Your code gave no answer within the limit of {limit:g} s."))
