"""The usual ways to grade: `docker run` + pytest for each submission, and bare pytest with no sandbox.

    python benchmarks/baseline.py --submissions 40

Both run the workload's own test files, as many at once as the grader does. Docker uses the grader's image.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import click
from workload import CASES, Workload, make_workload

from grader.notices import notify
from sandbox.host.build import build_image
from sandbox.host.container import connect
from sandbox.host.image import image_tag
from sandbox.host.pool import default_size
from sandbox.host.transport import ENVIRONMENT

_PYTEST = ["-B", "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider"]
_FILES = ("test_public.py", "test_hidden.py", "reference.py")


@dataclass(frozen=True)
class Baseline:
    seconds_each: float
    """Wall time divided by the number of submissions."""
    passed: dict[str, int]
    """Cases passed, by student."""


def docker_baseline(workload: Workload, count: int, jobs: int) -> Baseline:
    """Times the first `count` submissions. Building the image is not timed."""
    with connect() as client:
        build_image(client, (), notify)
    run = ["docker", "run", "--rm", "--network=none", "--workdir=/work"]
    run += [f"--env={name}={value}" for name, value in ENVIRONMENT.items()]
    return _timed(
        workload, count, jobs, lambda folder: [*run, f"--volume={folder}:/work:ro", image_tag(), "python"]
    )


def bare_baseline(workload: Workload, count: int, jobs: int) -> Baseline:
    return _timed(workload, count, jobs, lambda folder: [sys.executable])


def _timed(workload: Workload, count: int, jobs: int, python: Callable[[Path], list[str]]) -> Baseline:
    students = list(workload.kinds)[:count]
    with tempfile.TemporaryDirectory(prefix="baseline-") as scratch, ThreadPoolExecutor(jobs) as threads:
        folders = [_lay_out(workload, student, Path(scratch, student)) for student in students]
        start = time.perf_counter()
        passed = list(threads.map(lambda folder: _cases_passed(python(folder), folder), folders))
        seconds = time.perf_counter() - start
    for student, cases in zip(students, passed, strict=True):
        if (cases == CASES) != (workload.kinds[student] == "right"):
            raise click.ClickException(f"{student} ({workload.kinds[student]}) passed {cases} cases.")
    return Baseline(seconds / len(students), dict(zip(students, passed, strict=True)))


def _lay_out(workload: Workload, student: str, folder: Path) -> Path:
    folder.mkdir()
    for name in _FILES:
        shutil.copy(workload.challenge / name, folder)
    shutil.copy(workload.path(student), folder / "solution.py")
    return folder


def _cases_passed(python: list[str], folder: Path) -> int:
    done = subprocess.run(
        [*python, *_PYTEST], cwd=folder, env=os.environ | ENVIRONMENT, capture_output=True, text=True
    )
    # pytest exits with 2 when the submission does not import.
    if done.returncode not in (0, 1, 2) or not done.stdout:
        raise click.ClickException(f"pytest did not run: {done.stdout}{done.stderr}")
    found = re.search(r"(\d+) passed", done.stdout.splitlines()[-1])
    return int(found[1]) if found else 0


@click.command(help=__doc__)
@click.option("--submissions", default=40, show_default=True)
@click.option("--jobs", default=default_size(), show_default=True)
def main(submissions: int, jobs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        workload = make_workload(Path(scratch), submissions)
        for name, measure in (("docker run + pytest", docker_baseline), ("bare pytest", bare_baseline)):
            each = measure(workload, submissions, jobs).seconds_each
            click.echo(f"{name}: {1000 * each:.0f} ms a submission, {jobs} at a time")


if __name__ == "__main__":
    main()
