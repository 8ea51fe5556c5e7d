"""Checks that the counterexample search runs, and finds nothing against a right solution."""

from collections.abc import Iterator

from grader.authoring.findings import Finding, error, warning
from grader.authoring.runner import Runner
from grader.report import Counterexample
from grader.submission.model import Submission
from sandbox.protocol import INPUTS_FILE, SearchJob


class ReferenceSearch:
    """Searches the reference against itself once. Other programs replay those calls, which is quicker."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        challenge = runner.challenge
        self.own = runner.pool.search(
            challenge.suite,
            SearchJob(program=challenge.reference.program, folder=runner.plan["folder"], traces=[]),
        )
        self.works = "author_error" not in self.own and not self.own["difference"]

    def difference(self, solution: Submission) -> Counterexample | None:
        traces = [self.own["trace"]] if self.own["trace"] else []
        job = SearchJob(program=solution.program, folder=self._runner.plan["folder"], traces=traces)
        found = self._runner.pool.search(self._runner.challenge.suite, job)["difference"]
        if not found:
            return None
        return Counterexample(call=found["call"], expected=found["expected"], actual=found["actual"])


def check_inputs(runner: Runner, search: ReferenceSearch) -> Iterator[Finding]:
    if "author_error" in search.own:
        remedy = 'It must define CALLS = {"function": strategy}, with a strategy for tuples of arguments.'
        yield error("inputs", f"{INPUTS_FILE} does not work.", remedy, [search.own["author_error"].strip()])
    elif own := search.own["difference"]:
        yield error(
            "inputs",
            f"On a call from {INPUTS_FILE} the reference disagrees with itself.",
            'Make each call give plain data that is the same every time, as in "Stack({}).pop()".',
            [call_in_words(own["call"], own["expected"], own["actual"])],
        )
    else:
        accepted = runner.challenge.accepted
        for name, found in zip(accepted, runner.each(search.difference, accepted.values()), strict=True):
            if found:
                yield warning(
                    "inputs",
                    f"On a call from {INPUTS_FILE}, accepted/{name} differs from the reference.",
                    "If the prompt allows both answers, leave such calls out: students would see a false "
                    "counterexample. If it does not, add the call as a case.",
                    [call_in_words(found.call, found.expected, found.actual)],
                )


def call_in_words(call: str, expected: str, actual: str) -> str:
    return f"{call}\n  reference: {expected}\n  this code: {actual}"
