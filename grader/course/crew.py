"""Takes jobs from the queue and grades them. The server and every `grader worker` each have one crew."""

import logging
import time
from collections.abc import Callable
from threading import Event, Semaphore, Thread

from sqlalchemy.exc import SQLAlchemyError

from grader.course import records
from grader.course.database import FAILURES, Database
from grader.course.library import Library, Version
from grader.course.queue import LEASE_SECONDS, Job, Queue, Stage
from grader.errors import Rejected
from grader.grading.engine import Grader
from grader.results.reports import error_report
from grader.submission.model import Submission

log = logging.getLogger(__name__)
_SANDBOX_TRIES = 3
_MOST_TRIES = 10
"""A job that has outlived this many holders may be what kills them."""
_LONG_SECONDS = 2
_SPARE_LOOK_SECONDS = 0.25


def most_at_once(size: int) -> int:
    """A crew's jobs with its spares'. Limits go by the CPU clock, so sharing a core changes no grade."""
    return 3 * size


class Crew:
    def __init__(
        self,
        database: Database,
        library: Library,
        grader: Grader,
        holder: str,
        size: int,
        on_progress: Callable[[str], None] = lambda submission: None,
    ) -> None:
        self.queue = Queue(database)
        self._database = database
        self._library = library
        self._grader = grader
        self._holder = holder
        self._size = size
        self._on_progress = on_progress
        # One of several hands is kept for scores, however long the searches for counterexamples take.
        self._explainers = Semaphore(max(size - 1, 1))
        self._leases: dict[str, float] = {}
        """Those in hand, and when each was taken."""
        self._stopped = Event()

    def start(self) -> None:
        self.queue.release(self._holder)
        Thread(target=self._keep_leases, daemon=True).start()
        for ahead in range(self._size, most_at_once(self._size)):
            Thread(target=self._stand_by, args=(ahead,), daemon=True).start()

    def stop(self) -> None:
        """Jobs in hand go back to the queue. Call it before closing the grader, which fails them."""
        self._stopped.set()
        self.queue.release(self._holder)

    def drain(self) -> None:
        """Works until there is nothing that this thread may take."""
        self._repeat(self._work_once)

    def _stand_by(self, ahead: int) -> None:
        """A spare, which scores only while long jobs, such as endless loops, hold the hands ahead of it."""

        def step_in() -> bool:
            long_ago = time.monotonic() - _LONG_SECONDS
            held_up = sum(taken < long_ago for taken in self._leases.copy().values()) >= ahead
            if held_up and (job := self.queue.claim(self._holder, Stage.SCORE)):
                self._carry_out(job)
                return True
            return False

        while not self._stopped.wait(_SPARE_LOOK_SECONDS):
            self._repeat(step_in)

    def _repeat(self, work: Callable[[], bool]) -> None:
        try:
            while not self._stopped.is_set() and work():
                pass
        except FAILURES as error:
            log.error("The database failed, so grading waits: %s", error)
            self._stopped.wait(1)

    def _work_once(self) -> bool:
        may_explain = self._explainers.acquire(blocking=False)
        try:
            job = self.queue.claim(self._holder, Stage.EXPLAIN if may_explain else Stage.SCORE)
            if may_explain and job and job.stage == Stage.SCORE:
                may_explain = False
                self._explainers.release()
            if job:
                self._carry_out(job)
            return job is not None
        finally:
            if may_explain:
                self._explainers.release()

    def _carry_out(self, job: Job) -> None:
        self._leases[job.lease] = time.monotonic()
        try:
            if job.tries <= _MOST_TRIES:
                version = self._library.get(job.challenge, job.version)
                (self._score if job.stage == Stage.SCORE else self._explain)(job, version)
            else:
                self._give_up(job, f"Grading was interrupted {_MOST_TRIES} times.")
        except SQLAlchemyError:
            raise
        except Exception as error:
            log.exception("Submission %s could not be graded.", job.submission)
            self._give_up(job, repr(error))
        finally:
            del self._leases[job.lease]
        self._on_progress(job.submission)

    def _score(self, job: Job, version: Version) -> None:
        challenge = version.challenge
        work = self._work(job, version)
        report = self._grader.grade(challenge, work, seed=job.seed, diagnose=False, counterexample=False)
        if self._stopped.is_set():
            return
        if report.error_kind == "sandbox" and job.tries < _SANDBOX_TRIES:
            self.queue.postpone(job, seconds=job.tries)
            return
        if report.status == "grader_error":
            log.error("Submission %s has no score: %s", job.submission, report.error_detail)
        failed = any(case.behaviour for case in report.tests)
        self.queue.finish(job, report, explain=failed and bool(challenge.mistakes or challenge.has_inputs))

    def _explain(self, job: Job, version: Version) -> None:
        """Adds words to a recorded grade, and never changes its score."""
        with self._database.reading() as connection:
            scored = records.reports_of(connection, job.submission).newest
        explained = None
        if scored.provenance and scored.provenance.challenge_digest == job.version:
            work = self._work(job, version)
            if isinstance(work, Submission):
                explained = self._grader.explain(version.challenge, work, scored)
        if not self._stopped.is_set():
            self.queue.finish(job, explained)

    def _work(self, job: Job, version: Version) -> Submission | Rejected:
        with self._database.reading() as connection:
            files = records.files_of(connection, job.submission)
        return records.read_or_refuse(files, version.challenge)

    def _give_up(self, job: Job, detail: str) -> None:
        error = error_report(job.challenge, detail, kind="sandbox")
        if not self._stopped.is_set():
            self.queue.finish(job, error if job.stage == Stage.SCORE else None)

    def _keep_leases(self) -> None:
        while not self._stopped.wait(LEASE_SECONDS / 4):
            try:
                if leases := list(self._leases.copy()):
                    self.queue.renew(leases)
            except FAILURES as error:
                log.error("The database failed, so jobs in hand may be graded again: %s", error)
