"""How long an instructor waits: `verify` against one cold `grade`, and 100 mutants.

    python benchmarks/authoring.py --sandbox docker

The targets are a ratio under 5, and 15 seconds. Each time is that of a whole command; the mutants take
what `--mutate` adds.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

import click

from grader.challenge import catalog
from grader.cli.options import sandbox_option


def timed(arguments: list[str], repeats: int) -> tuple[float, str]:
    """The median seconds of a command that must succeed, and its output."""
    seconds = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as cache:
            start = time.perf_counter()
            done = subprocess.run(
                [sys.executable, "-m", "grader", *arguments],
                env=os.environ | {"GRADER_CACHE": cache},
                capture_output=True,
                text=True,
            )
            seconds.append(time.perf_counter() - start)
        if done.returncode:
            raise click.ClickException(f"grader {' '.join(arguments)} failed:\n{done.stdout}{done.stderr}")
    return statistics.median(seconds), done.stdout


@click.command(help=__doc__)
@click.argument("challenges", nargs=-1)
@click.option("--repeats", type=click.IntRange(1), default=3, show_default=True)
@sandbox_option
def main(challenges: tuple[str, ...], repeats: int, sandbox: str) -> None:
    click.echo(f"{'challenge':24}  grade  verify  ratio  --mutate  mutants  s per 100 mutants")
    for name in challenges or catalog.available():
        common = [name, "--sandbox", sandbox, "--format", "json"]
        # In a challenge that has it, test_reference.py is the work.
        folder = catalog.find(name)
        work = max([*folder.glob("*reference.py"), *folder.glob("master.ipynb")])
        grading = ["grade", *common, str(work), "--min-percent=0"]
        timed(grading, 1)  # Builds the image, if there is none.
        grade, _ = timed(grading, repeats)
        verify, _ = timed(["verify", *common], repeats)
        mutate, output = timed(["verify", "--mutate", *common], repeats)
        mutants = json.loads(output)[0]["mutation"]["mutants"]
        click.echo(
            f"{name:24}  {grade:5.2f}  {verify:6.2f}  {verify / grade:5.1f}  {mutate:8.2f}  {mutants:7}"
            f"  {100 * (mutate - verify) / mutants:17.1f}"
        )


if __name__ == "__main__":
    main()
