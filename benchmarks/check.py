"""`grader check` against bare pytest in the same work folder, each as a whole command.

    python benchmarks/check.py --rounds 20

Bare pytest loads no plugins here. As installed beside the grader it loads Hypothesis's, and takes longer.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from grader.challenge.model import load_challenge
from sandbox.folders import write_files
from sandbox.host.transport import ENVIRONMENT

TARGET = 1.5
_PYTEST = [sys.executable, "-m", "pytest", "-q"]
_GRADER = [sys.executable, "-m", "grader"]


def seconds(command: list[str], folder: Path, environment: dict[str, str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=os.environ | environment, check=True, capture_output=True)
    return time.perf_counter() - start


@click.command(help=__doc__)
@click.option("--challenge", default="alert-report", show_default=True)
@click.option("--rounds", default=20, show_default=True)
def main(challenge: str, rounds: int) -> None:
    loaded = load_challenge(challenge)
    commands = {
        "bare pytest": (_PYTEST, ENVIRONMENT),
        "pytest as installed": (_PYTEST, {}),
        "grader check": ([*_GRADER, "check"], {}),
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        seconds([*_GRADER, "start", str(loaded.folder), "."], folder, {})
        write_files(folder, loaded.reference.files)
        # In turns, so that a busy spell slows all alike. The first round fills the caches.
        times = [[seconds(c, folder, env) for c, env in commands.values()] for _ in range(rounds + 1)][1:]
    medians = dict(zip(commands, map(statistics.median, zip(*times, strict=True)), strict=True))
    for name, median in medians.items():
        click.echo(f"{name:20} {1000 * median:5.0f} ms")
    ratio = medians["grader check"] / medians["bare pytest"]
    click.echo(f"check takes {ratio:.2f} times bare pytest; the target is {TARGET}")


if __name__ == "__main__":
    main()
