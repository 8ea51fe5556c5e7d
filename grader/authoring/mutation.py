"""Finds the changes to the reference that no case notices."""

from collections.abc import Iterator

from grader.authoring.findings import Finding, Mutation, Survivor, warning
from grader.authoring.inputs import Search
from grader.authoring.mutants import Mutant, mutants_of
from grader.authoring.trials import Trials, passes
from grader.formats.wording import count
from sandbox.protocol import INPUTS_FILE, RunJob, Suite

_SLOWER = 20
_LEAST_CPU_SECONDS = 0.25


def mutate(trials: Trials, search: Search | None) -> Mutation:
    challenge = trials.challenge
    one_file = "reference.py" in challenge.files
    sources = [path for path in challenge.reference.files if path.endswith(".py")]
    names = {path: "reference.py" if one_file else f"reference/{path}" for path in sources}
    mutants = list(mutants_of(challenge.reference, names))
    scoring = [position for position in trials.everything if trials.points_lost([position])]
    rounds = [
        (_impatient(trials), [position for position in scoring if position in trials.light]),
        (challenge.suite, [position for position in scoring if position in trials.heavy]),
    ]

    def passes_all(mutant: Mutant, suite: Suite, cases: list[int]) -> bool:
        job = RunJob(program=mutant.solution.program, seed=trials.seed, only=cases, stop_at_failure=True)
        return not cases or len(passes(trials.pool.run(suite, job).facts)) == len(cases)

    def survivor(mutant: Mutant) -> Survivor | None:
        if not all(passes_all(mutant, suite, cases) for suite, cases in rounds):
            return None
        return Survivor(diff=mutant.diff, difference=search.difference(mutant.solution) if search else None)

    survivors = [found for found in trials.each(survivor, mutants) if found]
    return Mutation(mutants=len(mutants), survivors=sorted(survivors, key=lambda s: s.difference is None))


def check_mutation(mutation: Mutation, *, searched: bool) -> Iterator[Finding]:
    if different := [survivor for survivor in mutation.survivors if survivor.difference]:
        yield warning(
            "mutation",
            f"The tests give full marks to {count(len(different), 'mutant')} with a wrong answer.",
            "Add the call shown under each as a case.",
        )
    elif mutation.survivors and not searched:
        yield warning(
            "mutation",
            f"The tests give full marks to {count(len(mutation.survivors), 'mutant')}.",
            f"Add a case for each change that matters. With {INPUTS_FILE}, verify finds the calls for you.",
        )


def _impatient(trials: Trials) -> Suite:
    """Many mutants loop for ever. One that is far slower than the reference is taken to be such."""
    suite = trials.variant("mutants")
    slowest = max(
        (c["cpu_seconds"] for c in trials.reference["cases"] if c["position"] in trials.light), default=0
    )
    suite["test_cpu_seconds"] = min(suite["test_cpu_seconds"], max(_SLOWER * slowest, _LEAST_CPU_SECONDS))
    suite["key"] += f"-{suite['test_cpu_seconds']}"
    return suite
