"""The grader beside `docker run` + pytest and beside bare pytest, in one run.

python benchmarks/overall.py

All grade the same 20 cases, as many at once. Submissions are distinct, a third are wrong, and the cache
starts empty.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
from baseline import bare_baseline, docker_baseline
from batch import time_batch
from workload import CASES, Workload, make_workload

from grader import Grader, load_challenge
from sandbox.host.pool import Choice, default_size

GRADER = str(Path(sys.executable).with_name("grader"))


def command_seconds(*command: object, cwd: Path | None = None) -> float:
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        raise click.ClickException(f"{command} exited with {done.returncode}: {done.stdout}{done.stderr}")
    return time.perf_counter() - start


def in_turns(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """Medians. Taking turns lets a busy spell slow all alike."""
    times = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def warm_seconds(workload: Workload, jobs: int, sandbox: Choice) -> float:
    challenge, students = load_challenge(workload.challenge), list(workload.kinds)
    with Grader(sandbox, jobs) as grader, ThreadPoolExecutor(2 * jobs) as threads:
        list(threads.map(lambda _: grader.grade(challenge, challenge.reference), range(2 * jobs)))
        start = time.perf_counter()
        scores = list(
            threads.map(lambda student: grader.grade(challenge, workload.path(student)).score, students)
        )
        seconds = time.perf_counter() - start
    if [score == CASES for score in scores] != [kind == "right" for kind in workload.kinds.values()]:
        raise click.ClickException("A score is wrong.")
    return seconds / len(students)


@click.command(help=__doc__)
@click.option("--submissions", default=1000, show_default=True)
@click.option("--baseline", "sample", default=60, show_default=True, help="How many the baselines grade.")
@click.option("--jobs", default=default_size(), show_default=True)
def main(submissions: int, sample: int, jobs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        workload = make_workload(Path(scratch), submissions)

        def warm(sandbox: Choice) -> float:
            os.environ["GRADER_CACHE"] = f"{scratch}/cache-{sandbox}"
            return warm_seconds(workload, jobs, sandbox)

        each = {
            "docker run + pytest": docker_baseline(workload, sample, jobs).seconds_each,
            "bare pytest, no sandbox": bare_baseline(workload, sample, jobs).seconds_each,
            "grader batch, docker": time_batch(workload, jobs).seconds_each,
            "grader batch, native": time_batch(workload, jobs, "native").seconds_each,
            "a warm Grader, docker": warm("docker"),
        }
        click.echo(f"Per submission, {jobs} at a time")
        for name, seconds in each.items():
            click.echo(
                f"  {name:28}{1000 * seconds:7.1f} ms{each['docker run + pytest'] / seconds:7.1f} times"
            )

        grade = [GRADER, "grade", workload.challenge, workload.path(next(iter(workload.kinds)))]
        alone = {
            "docker run + pytest": lambda: docker_baseline(workload, 1, 1).seconds_each,
            "grader grade, docker": lambda: command_seconds(*grade, "--sandbox=docker"),
            "grader grade, native": lambda: command_seconds(*grade, "--sandbox=native"),
            "python -c 'import click'": lambda: command_seconds(sys.executable, "-c", "import click"),
            "grader --help": lambda: command_seconds(GRADER, "--help"),
            "grader list": lambda: command_seconds(GRADER, "list"),
        }
        click.echo("One command, from cold")
        for name, seconds in zip(alone, in_turns(11, *alone.values()), strict=True):
            click.echo(f"  {name:28}{1000 * seconds:7.1f} ms")


if __name__ == "__main__":
    main()
