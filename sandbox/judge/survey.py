"""Tries each entry of a suggested `inputs.py` on a right solution, and counts how its calls fare."""

from contextlib import suppress
from typing import Any

from sandbox.judge.explanation.failure import describe_error
from sandbox.judge.limits.process import Launcher
from sandbox.judge.search import Searcher
from sandbox.judge.suite.collection import Collected
from sandbox.observations import Surveyed, SurveyJob

_EXAMPLES = 80


def survey(collected: Collected, job: SurveyJob, launcher: Launcher) -> dict[str, Surveyed | str]:
    """The result for each entry. Empty if the file or the reference cannot be imported."""
    try:
        surveyor = _Surveyor(collected)
    except (Exception, SystemExit):
        return {}
    return surveyor.survey(job, launcher)


class _StopEntry(BaseException):
    """Ends an entry's turn, which Hypothesis would go on with to shrink an example."""


class _Surveyor(Searcher):
    def survey(self, job: SurveyJob, launcher: Launcher) -> dict[str, Surveyed | str]:
        self._begin(job["program"], None, launcher)
        results: dict[str, Surveyed | str] = {}
        # The entries share a process, as in a search. A new one would run all of a notebook's cells again.
        with self._fresh_process():
            for key in self._calls:
                results[key] = self._entry = Surveyed(drawn=0, compared=0, difference=None, limit=False)
                try:
                    with suppress(_StopEntry):
                        self._shrink(key, _EXAMPLES)
                except Exception as error:
                    results[key] = describe_error(error)
                    # The next call then starts another.
                    self._student.process.stop()
        return results

    def _differs(self, key: str, arguments: tuple[Any, ...]) -> bool:
        entry = self._entry
        entry["drawn"] += 1
        # The program goes first, since it has limits and the judge's own copy of the reference has none.
        actual = self._ask_submission(key, arguments)
        entry["limit"] = self._student.stopped
        if not entry["limit"] and (expected := self._ask_reference(key, arguments)):
            entry["compared"] += 1
            entry["difference"] = self._difference(key, arguments, expected, actual)
        if entry["limit"] or entry["difference"]:
            raise _StopEntry
        return False
