"""How good the feedback is on solutions that were written without sight of a challenge's mistakes.

    python benchmarks/feedback.py --sandbox docker

The targets: every right solution gets full marks; every wrong one is marked down and gets a diagnosis or a
counterexample; 95% of diagnoses are true; feedback adds under half a second. The solutions in
fresh_solutions/ are model-written and model-labelled. A diagnosis that is not in `true` counts as false.
"""

import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import click

from grader.challenge.catalog import read_toml
from grader.challenge.model import Challenge, load_challenge
from grader.cli.options import sandbox_option
from grader.grading.engine import Grader
from grader.report import Report
from grader.submission.model import Submission
from sandbox.host.pool import Choice

SOLUTIONS = Path(__file__).with_name("fresh_solutions")


@dataclass(frozen=True)
class Solution:
    name: str
    source: str
    fault: str | None = None
    true: tuple[str, ...] = ()


@dataclass(frozen=True)
class Trial:
    solution: Solution
    report: Report
    feedback_seconds: float

    @property
    def name(self) -> str:
        return f"{self.report.challenge}/{self.solution.name}"


def read_solutions(challenge: str) -> Iterator[Solution]:
    table = read_toml(SOLUTIONS / f"{challenge}.toml")
    for name, source in table["right"].items():
        yield Solution(name, source)
    for name, wrong in table["wrong"].items():
        source = table["right"][wrong["base"]]
        for old, new in wrong["edits"]:
            if source.count(old) != 1:
                raise click.ClickException(f"{challenge}/{name}: {old!r} must occur exactly once.")
            source = source.replace(old, new)
        yield Solution(name, source, wrong["fault"], tuple(wrong["true"]))


def try_solution(grader: Grader, challenge: Challenge, solution: Solution) -> Trial:
    submission = Submission({f"{challenge.config.module}.py": solution.source.encode()})
    bare = grader.grade(challenge, submission, diagnose=False, counterexample=False)
    if bare.status != "graded":
        raise click.ClickException(f"{challenge.name}/{solution.name}: {bare.message} {bare.error_detail}")
    grader.explain(challenge, submission, bare, counterexample=False)  # Caches the mistakes' behaviour.
    # `explain` is all that `grade` adds for feedback, and timing it alone leaves out the scoring's noise.
    start = time.perf_counter()
    report = grader.explain(challenge, submission, bare)
    return Trial(solution, report, time.perf_counter() - start)


def show_trial(trial: Trial) -> None:
    report = trial.report
    click.echo(f"{trial.name}: {report.percent:.0f}%, feedback {trial.feedback_seconds:.2f} s")
    click.echo(f"  fault: {trial.solution.fault or 'none'}")
    for diagnosis in report.diagnosis:
        click.echo(f"  {diagnosis.mistake}: {diagnosis.explanation}")
    if found := report.counterexample:
        click.echo(f"  {found.call}\n    expected {found.expected}\n    actual {found.actual}")


def show_share(title: str, checks: list[tuple[str, bool]], name_misses: bool = True) -> None:
    misses = [name for name, met in checks if not met]
    met = len(checks) - len(misses)
    share = f" ({met / len(checks):.1%})" if checks else ""
    click.echo(f"{title:44}{met} of {len(checks)}{share}")
    for name in misses if name_misses else []:
        click.echo(f"  not {name}")


def show_figures(trials: list[Trial]) -> None:
    right = [trial for trial in trials if not trial.solution.fault]
    wrong = [trial for trial in trials if trial.solution.fault]
    show_share("right, with full marks", [(t.name, t.report.score == t.report.max_score) for t in right])
    show_share("wrong, marked down", [(t.name, t.report.score != t.report.max_score) for t in wrong])
    show_share(
        "wrong, with a diagnosis or a counterexample",
        [(t.name, bool(t.report.diagnosis or t.report.counterexample)) for t in wrong],
    )
    show_share("wrong, with a diagnosis", [(t.name, bool(t.report.diagnosis)) for t in wrong], False)
    show_share(
        "wrong, with a counterexample", [(t.name, bool(t.report.counterexample)) for t in wrong], False
    )
    show_share(
        "diagnoses that are true",
        [
            (f"{diagnosis.mistake} for {trial.name}", diagnosis.mistake in trial.solution.true)
            for trial in trials
            for diagnosis in trial.report.diagnosis
        ],
    )
    median = statistics.median(trial.feedback_seconds for trial in wrong)
    worst = max(wrong, key=lambda trial: trial.feedback_seconds)
    click.echo(
        f"{'feedback adds':44}median {median:.2f} s, worst {worst.feedback_seconds:.2f} s ({worst.name})"
    )


@click.command(help=__doc__)
@click.argument("challenges", nargs=-1, type=click.Choice(sorted(p.stem for p in SOLUTIONS.glob("*.toml"))))
@click.option("--verbose", is_flag=True, help="Show each solution's fault beside its feedback.")
@sandbox_option
def main(challenges: tuple[str, ...], verbose: bool, sandbox: Choice) -> None:
    trials = []
    with Grader(sandbox, workers=1) as grader:
        for name in challenges or sorted(path.stem for path in SOLUTIONS.glob("*.toml")):
            challenge = load_challenge(name)
            for solution in read_solutions(name):
                trials.append(try_solution(grader, challenge, solution))
                if verbose:
                    show_trial(trials[-1])
    show_figures(trials)


if __name__ == "__main__":
    main()
