"""Finds the changes to the reference that no case notices."""

from collections.abc import Iterator

from grader.authoring.findings import Finding, Mutation, Survivor, warning
from grader.authoring.inputs import ReferenceSearch
from grader.authoring.mutants import Mutant, mutants_of, mutants_of_answers
from grader.authoring.runner import Runner, passes
from grader.challenge.master.challenge import MasterChallenge
from grader.formats.wording import count
from sandbox.protocol import INPUTS_FILE, Suite

_SLOWER = 20
_LEAST_CPU_SECONDS = 0.25


def mutate(runner: Runner, search: ReferenceSearch | None) -> Mutation:
    challenge = runner.challenge
    one_file = "reference.py" in challenge.files
    sources = [path for path in challenge.reference.files if path.endswith(".py")]
    names = {path: "reference.py" if one_file else f"reference/{path}" for path in sources}
    if isinstance(challenge, MasterChallenge):
        mutants = list(mutants_of_answers(challenge.master))
    else:
        mutants = list(mutants_of(challenge.reference, names))
    scoring = [position for position in runner.everything if runner.points_lost([position])]
    rounds = [
        (_with_tight_limits(runner), [position for position in scoring if position in runner.light]),
        (challenge.suite, [position for position in scoring if position in runner.heavy]),
    ]

    def passes_all(mutant: Mutant, suite: Suite, cases: list[int]) -> bool:
        job = runner.job(mutant.solution, cases)
        job["stop_at_failure"] = True
        return not cases or len(passes(runner.pool.run(suite, job).facts)) == len(cases)

    def survivor(mutant: Mutant) -> Survivor | None:
        if not all(passes_all(mutant, suite, cases) for suite, cases in rounds):
            return None
        return Survivor(diff=mutant.diff, difference=search.difference(mutant.solution) if search else None)

    survivors = [found for found in runner.each(survivor, mutants) if found]
    survivors.sort(key=lambda found: found.difference is None)
    return Mutation(mutants=len(mutants), searched=search is not None, survivors=survivors)


def check_mutation(mutation: Mutation) -> Iterator[Finding]:
    if different := [survivor for survivor in mutation.survivors if survivor.difference]:
        yield warning(
            "mutation",
            f"The tests give full marks to {count(len(different), 'mutant')} with a wrong answer.",
            "Add the call shown under each as a case.",
        )
    elif mutation.survivors and not mutation.searched:
        yield warning(
            "mutation",
            f"The tests give full marks to {count(len(mutation.survivors), 'mutant')}.",
            f"Add a case for each change that matters. With {INPUTS_FILE}, verify finds the calls for you.",
        )


def _with_tight_limits(runner: Runner) -> Suite:
    """The suite with time limits near the reference's time, since many mutants loop for ever."""
    limits, facts = runner.challenge.config.limits, runner.reference
    slowest = max((c["cpu_seconds"] for c in facts["cases"] if c["position"] in runner.light), default=0)
    for_case = min(limits.test_cpu_seconds, max(_SLOWER * slowest, _LEAST_CPU_SECONDS))
    for_import = min(
        limits.import_cpu_seconds, max(_SLOWER * facts["import_cpu_seconds"], _LEAST_CPU_SECONDS)
    )
    suite = runner.variant(f"mutants-{for_case}-{for_import}")
    suite["test_cpu_seconds"], suite["import_cpu_seconds"] = for_case, for_import
    return suite
