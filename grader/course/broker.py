"""Grading on other machines, through Dramatiq on Redis.

A message says only that there is work. The worker then claims the job that is next in the database, so order,
fairness and the single grade hold as on one machine, and Redis needs no persistence.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import dramatiq
from dramatiq.brokers.redis import RedisBroker
from redis import Redis, RedisError

from grader.course.database import Database
from grader.errors import InputError

log = logging.getLogger(__name__)
_POLL_MILLISECONDS = 50
_MOST_UNANSWERED = 1000
"""Keeps Redis from filling up while no worker runs."""


class Workers:
    def __init__(self, url: str, database: Database) -> None:
        try:
            client = Redis.from_url(url, socket_timeout=10, socket_connect_timeout=10)
            client.ping()
        except ValueError:
            raise InputError("Give Redis as redis://HOST:PORT, rediss://HOST:PORT or unix://PATH.") from None
        except RedisError as error:
            raise InputError(f"Redis cannot be reached: {error}") from None
        # Courses may share one Redis.
        self._broker = RedisBroker(  # type: ignore[no-untyped-call]
            client=client, middleware=[], namespace=f"grader-{database.sign('broker')[:12]}"
        )
        self._broker.declare_queue("grading")

    def call(self) -> None:
        try:
            if self._broker.do_qsize("grading") < _MOST_UNANSWERED:
                self._broker.enqueue(dramatiq.Message("grading", "drain", args=(), kwargs={}, options={}))
        except RedisError as error:
            log.error("Redis failed, so workers are not being called: %s", error)
            time.sleep(2)

    @contextmanager
    def answering(self, drain: Callable[[], None], threads: int) -> Iterator[None]:
        dramatiq.actor(actor_name="drain", queue_name="grading", broker=self._broker)(drain)
        worker = dramatiq.Worker(self._broker, worker_timeout=_POLL_MILLISECONDS, worker_threads=threads)
        # A busy worker leaves further calls to idle ones.
        worker.queue_prefetch = threads
        worker.start()
        try:
            yield
        finally:
            worker.stop(timeout=1000)
