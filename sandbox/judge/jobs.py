"""The requests that a judge carries out, whichever way it was started."""

import traceback
from collections.abc import Callable
from functools import cached_property
from typing import Any

from sandbox.judge.collection import Collected
from sandbox.judge.process import Launcher
from sandbox.judge.run import Runner
from sandbox.judge.search import Searcher
from sandbox.protocol import SearchFacts


class Jobs:
    def __init__(self, collected: Collected) -> None:
        self._collected = collected
        self._runner = Runner(collected)

    @cached_property
    def _searcher(self) -> Searcher | str:
        try:
            return Searcher(self._collected)
        except Exception:
            return traceback.format_exc(limit=-2)

    def carry_out(
        self, kind: str, job: Any, launcher: Launcher, overwhelming: set[int], starting: Callable[[int], None]
    ) -> list[Any]:
        """Gives the reply for the host."""
        try:
            if kind == "run":
                return ["ok", self._runner.run(job, launcher, overwhelming, starting)]
            return ["ok", self._search(job, launcher)]
        except BaseException:
            return ["failed", traceback.format_exc()]

    def _search(self, job: Any, launcher: Launcher) -> SearchFacts:
        if isinstance(self._searcher, str):
            return SearchFacts(difference=None, trace=None, author_error=self._searcher)
        try:
            return self._searcher.search(job, launcher)
        except Exception:
            return SearchFacts(difference=None, trace=None, author_error=traceback.format_exc(limit=-2))
