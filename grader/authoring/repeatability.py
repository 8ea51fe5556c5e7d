"""The reference's result must not depend on the run, the order of the cases or the seed."""

from collections.abc import Iterator

from grader.authoring.findings import Finding, error, warning
from grader.authoring.trials import Trials, account, passes
from sandbox.protocol import RunFacts

_OTHER_SEEDS = 3
_KEEP_CHANCE_OUT = (
    "Draw random data from the `rng` fixture, and keep the clock and the system out of the tests."
)


def check_collection(trials: Trials) -> Iterator[Finding]:
    if trials.cases != trials.recollected:
        remedy = "Give each case a fixed name and parameters. Draw random data inside it, from `rng`."
        yield error("repeat", "The tests give other cases each time that they are collected.", remedy)


def check_repeat_and_order(trials: Trials) -> Iterator[Finding]:
    reference = trials.challenge.reference
    backwards = trials.run(reference, trials.everything[::-1], digest_passes=True)
    reordered = _other_verdicts(trials, backwards)
    if not reordered and not _other_answers(trials, backwards):
        return
    # A run in the first order tells chance from order.
    forwards = trials.run(reference, digest_passes=True)
    if changed := _other_verdicts(trials, forwards):
        yield error("repeat", "Two runs of the reference disagree.", _KEEP_CHANCE_OUT, changed)
        return
    if varying := _other_answers(trials, forwards):
        problem = "The reference gives other answers in a second run, so a grade may not be repeatable."
        yield warning("repeat", problem, _KEEP_CHANCE_OUT, varying)
    if reordered:
        yield error(
            "order",
            "With the cases in reversed order, the reference gets another result.",
            "A crash restarts the submission, so no case may rely on another. Share state by a fixture.",
            reordered,
        )


def check_seeds(trials: Trials) -> Iterator[Finding]:
    for seed in range(trials.seed + 1, trials.seed + 1 + _OTHER_SEEDS):
        facts = trials.run(trials.challenge.reference, trials.light, seed)
        if failed := [c for c in facts["cases"] if c["position"] in trials.working - passes(facts)]:
            yield error(
                "seed",
                f"The reference fails with --seed {seed}.",
                "Make each random case hold for any data that it can draw.",
                [account(trials.name(case["position"]), case) for case in failed],
            )
            return


def _other_verdicts(trials: Trials, again: RunFacts) -> list[str]:
    first = {case["position"]: case["verdict"] for case in trials.reference["cases"]}
    return [
        f"{trials.name(case['position'])}: first {first[case['position']]}, then {case['verdict']}"
        for case in again["cases"]
        if first.get(case["position"], case["verdict"]) != case["verdict"]
    ]


def _other_answers(trials: Trials, again: RunFacts) -> list[str]:
    first = {case["position"]: case.get("answers") for case in trials.reference["cases"]}
    return [
        trials.name(c["position"]) for c in again["cases"] if c.get("answers") != first.get(c["position"])
    ]
