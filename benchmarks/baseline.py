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
    """Times the first `count` submissions."""
    return _checked(workload, in_docker(workload.challenge, _first(workload, count), jobs))


def bare_baseline(workload: Workload, count: int, jobs: int) -> Baseline:
    paths = _first(workload, count)
    return _checked(workload, _timed(workload.challenge, paths, jobs, lambda folder: [sys.executable]))


def in_docker(challenge: Path, submissions: list[Path], jobs: int) -> Baseline:
    """Times `docker run` + pytest on each .py file. Building the image is not timed."""
    with connect() as client:
        build_image(client, (), notify)
    run = ["docker", "run", "--rm", "--network=none", "--workdir=/work"]
    run += [f"--env={name}={value}" for name, value in ENVIRONMENT.items()]
    return _timed(
        challenge,
        submissions,
        jobs,
        lambda folder: [*run, f"--volume={folder}:/work:ro", image_tag(), "python"],
    )


def _first(workload: Workload, count: int) -> list[Path]:
    return [workload.path(student) for student in list(workload.kinds)[:count]]


def _checked(workload: Workload, baseline: Baseline) -> Baseline:
    for student, cases in baseline.passed.items():
        if (cases == CASES) != (workload.kinds[student] == "right"):
            raise click.ClickException(f"{student} ({workload.kinds[student]}) passed {cases} cases.")
    return baseline


def _timed(challenge: Path, paths: list[Path], jobs: int, python: Callable[[Path], list[str]]) -> Baseline:
    with tempfile.TemporaryDirectory(prefix="baseline-") as scratch, ThreadPoolExecutor(jobs) as threads:
        folders = [_lay_out(challenge, path, Path(scratch, path.stem)) for path in paths]
        start = time.perf_counter()
        passed = list(threads.map(lambda folder: _cases_passed(python(folder), folder), folders))
        seconds = time.perf_counter() - start
    return Baseline(seconds / len(paths), {path.stem: n for path, n in zip(paths, passed, strict=True)})


def _lay_out(challenge: Path, submission: Path, folder: Path) -> Path:
    folder.mkdir()
    for name in _FILES:
        shutil.copy(challenge / name, folder)
    shutil.copy(submission, folder / "solution.py")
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
