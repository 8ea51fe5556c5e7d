"""The reference's result must not depend on the run, the order of the cases or the seed."""

from collections.abc import Iterator

from grader.authoring.findings import Finding, error, warning
from grader.authoring.trials import Trials, account, passes
from sandbox.protocol import RunFacts

_OTHER_SEEDS = 3


def check_repeat(trials: Trials) -> Iterator[Finding]:
    remedy = "Draw random data from the `rng` fixture, and keep the clock and the system out of the tests."
    if trials.cases != trials.recollected:
        yield error("repeat", "The tests give other cases each time that they are collected.", remedy)
    elif changed := _changes(trials, trials.repeat):
        yield error("repeat", "Two runs of the reference disagree.", remedy, changed)
    elif varying := [
        trials.name(first["position"])
        for first, second in zip(trials.reference["cases"], trials.repeat["cases"], strict=False)
        if first.get("answers") != second.get("answers")
    ]:
        problem = "The reference gives other answers in a second run, so a grade may not be repeatable."
        yield warning("repeat", problem, remedy, varying)


def check_order(trials: Trials) -> Iterator[Finding]:
    if changed := _changes(trials, trials.run(trials.challenge.reference, trials.everything[::-1])):
        yield error(
            "order",
            "With the cases in reversed order, the reference gets another result.",
            "A crash restarts the submission, so no case may rely on another. Share state by a fixture.",
            changed,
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


def _changes(trials: Trials, again: RunFacts) -> list[str]:
    first = {case["position"]: case["verdict"] for case in trials.reference["cases"]}
    return [
        f"{trials.name(case['position'])}: first {first[case['position']]}, then {case['verdict']}"
        for case in again["cases"]
        if first.get(case["position"], case["verdict"]) != case["verdict"]
    ]
