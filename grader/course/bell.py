"""Tells whoever grades that there is work. A ring carries nothing, so losing one loses nothing."""

import logging
from collections.abc import Callable
from threading import Event, Semaphore, Thread

from grader.course.database import FAILURES
from grader.course.queue import Queue

log = logging.getLogger(__name__)
_LOOK_SECONDS = 0.5


class Bell:
    """Calls `answer` on one of its threads after a ring, and whenever a job is found waiting."""

    def __init__(self, queue: Queue, answer: Callable[[], None], threads: int) -> None:
        self._queue = queue
        self._answer = answer
        self._rings = Semaphore(0)
        self._stopped = Event()
        self._threads = [Thread(target=self._listen, daemon=True) for _ in range(threads)]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def ring(self) -> None:
        self._rings.release()

    def stop(self) -> None:
        self._stopped.set()

    def _listen(self) -> None:
        while not self._stopped.is_set():
            self._rings.acquire(timeout=_LOOK_SECONDS)
            try:
                if self._queue.has_work() and not self._stopped.is_set():
                    self._answer()
            except FAILURES as error:
                log.error("The database failed, so grading waits: %s", error)
                self._stopped.wait(1)
