"""Performs the host's jobs in a judge, whichever way it was started."""

import traceback
from collections.abc import Callable
from functools import cached_property

from sandbox.commands import Done, Failed, Job, Observe, Reply, RunForOutputs, RunIsolated, RunPlain, Survey
from sandbox.judge.isolated_run import IsolatedRun
from sandbox.judge.limits.process import Launcher
from sandbox.judge.observed_run import ObservedRun
from sandbox.judge.output_run import run_for_outputs
from sandbox.judge.plain_run import PlainRunner
from sandbox.judge.search import Searcher
from sandbox.judge.suite.collection import Collected
from sandbox.judge.survey import survey
from sandbox.protocol import SandboxError, SearchFacts, SearchJob


class Jobs:
    def __init__(self, collected: Collected) -> None:
        self._collected = collected
        self._isolated = IsolatedRun(collected)
        self._plain = PlainRunner(collected)

    @cached_property
    def _searcher(self) -> Searcher | str:
        try:
            return Searcher(self._collected)
        except Exception:
            return traceback.format_exc(limit=-2)

    def perform(
        self, command: Job, launcher: Launcher, fatal_cases: set[int], starting: Callable[[int], None]
    ) -> Reply | None:
        """Runs one job. None if an isolated run broke on a submission's value, which then fails that case."""
        try:
            if type(command) is RunIsolated:
                return Done(self._isolated.run(command.job, launcher, fatal_cases, starting))
            if type(command) is RunPlain:
                return Done(self._plain.run(command.job, launcher))
            if type(command) is Observe:
                run = ObservedRun(self._collected, self._isolated)
                return Done(run.observe(command.job, launcher, fatal_cases, starting))
            if type(command) is Survey:
                return Done(survey(self._collected, command.job, launcher))
            if type(command) is RunForOutputs:
                return Done(run_for_outputs(self._collected, command.job, launcher))
            return Done(self._search(command.job, launcher))  # type: ignore[arg-type]
        except BaseException as error:
            # The machine's own failures come as these, and a run without a plan has no submission in it.
            if (
                type(command) is RunIsolated
                and "plan" in command.job
                and not isinstance(error, SandboxError | OSError)
            ):
                return None
            return Failed(traceback.format_exc())

    def _search(self, job: SearchJob, launcher: Launcher) -> SearchFacts:
        if isinstance(self._searcher, str):
            return SearchFacts(difference=None, trace=None, author_error=self._searcher)
        try:
            return self._searcher.search(job, launcher)
        except Exception:
            return SearchFacts(difference=None, trace=None, author_error=traceback.format_exc(limit=-2))
