"""A batch of honest and faulty submissions while its containers are killed at random and a core is busy.

    python benchmarks/soak.py --submissions 10000

Half are graded on exact cases alone, and half with checked ones too. One in seven is a notebook.
Exits with 1 unless each grade and its feedback are as when it is graded alone, and nothing is left behind.
Only containers that this run started are killed. Linux only.
"""

import gc
import json
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click
from docker.errors import APIError
from workload import FAULTS, Workload, make_workload

from grader.batch.options import Options
from grader.batch.run import run_batch
from grader.challenge.model import load_challenge
from grader.grading.engine import Grader
from grader.notices import notify
from grader.report import Report
from sandbox.host.box import Backend, Box
from sandbox.host.container import LABEL, Container, connect
from sandbox.host.pool import Needs, Pool, default_size

_MOST_RUNS = 5
# Looping in every case takes so long that nearly every attempt would be killed.
_FAULTS = tuple(fault for fault in FAULTS if fault != "loops_always")
_NOTEBOOK_EVERY = 7
# A change to the process's state makes every case in its file a checked one.
_MAKES_CHECKED = "\nimport sys\nsys.setrecursionlimit(2000)\n"


class RecordingPool(Pool):
    """Notes the id of each container that it starts."""

    def __init__(self, size: int, started: set[str]) -> None:
        super().__init__("docker", size, notify, busy=True)
        self._started_ids = started

    def _start(self, backend: Backend, needs: Needs) -> Box:
        box = super()._start(backend, needs)
        assert isinstance(box.transport, Container)
        self._started_ids.add(box.transport.id)
        return box


def _existing(started: set[str], *, stopped_too: bool) -> list[str]:
    with connect() as client:
        found = client.containers(all=stopped_too, quiet=True, filters={"label": LABEL})
    return [container["Id"] for container in found if container["Id"] in started]


@contextmanager
def _killing(started: set[str], mean_seconds: float) -> Iterator[list[str]]:
    killed: list[str] = []
    stop = threading.Event()

    def kill_at_random() -> None:
        while not stop.wait(random.expovariate(1 / mean_seconds)):
            if running := _existing(started, stopped_too=False):
                victim = random.choice(running)
                with connect() as client, suppress(APIError):  # It may have just ended.
                    client.kill(victim)
                    killed.append(victim)

    killer = threading.Thread(target=kill_at_random)
    killer.start()
    try:
        yield killed
    finally:
        stop.set()
        killer.join()


@contextmanager
def _busy_core() -> Iterator[None]:
    # It ends with us, however we end.
    spin = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: pass"
    with subprocess.Popen([sys.executable, "-c", spin]) as spinner:
        try:
            yield
        finally:
            spinner.kill()


def _held() -> dict[str, int]:
    """What this process holds."""
    gc.collect()
    tasks = list(Path("/proc/self/task").iterdir())
    return {
        "descriptors": len(list(Path("/proc/self/fd").iterdir())),
        "threads": threading.active_count(),
        "child processes": sum(len((task / "children").read_text().split()) for task in tasks),
    }


def _mixed_class(folder: Path, count: int, faulty_every: int, *, checked: bool) -> Workload:
    workload = make_workload(folder, count, _FAULTS, faulty_every)
    if checked:
        with (workload.challenge / "test_hidden.py").open("a", encoding="utf-8") as tests:
            tests.write(_MAKES_CHECKED)
    for path in sorted(workload.submissions.iterdir())[::_NOTEBOOK_EVERY]:
        sources = [*path.read_text("utf-8").split("\n\n\n"), "%time summarise([1.0], 0.5)"]
        cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": each} for each in sources]
        notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
        path.with_suffix(".ipynb").write_text(json.dumps(notebook), "utf-8")
        path.unlink()
    return workload


def _soak(workload: Workload, out: Path, jobs: int, started: set[str], kill_seconds: float) -> None:
    challenge, options = load_challenge(workload.challenge), Options(workload.submissions, out)
    start = time.perf_counter()
    with (
        _busy_core(),
        Grader(RecordingPool(jobs, started)) as grader,
        _killing(started, kill_seconds) as killed,
    ):
        for run in range(1, _MOST_RUNS + 1):
            failures = run_batch(grader, challenge, options, lambda closing: None)
            click.echo(f"Run {run} ended with {failures} grader errors.")
            if not failures:
                break
    seconds = time.perf_counter() - start
    click.echo(f"{len(workload.kinds)} submissions in {seconds:.0f} s; {len(killed)} containers killed.")


def _grades_alone(workload: Workload, started: set[str]) -> Iterator[tuple[str, Report]]:
    """One at a time, undisturbed and in the opposite order; one of each kind in a sandbox of its own too."""
    challenge = load_challenge(workload.challenge)
    paths = {path.stem: path for path in workload.submissions.iterdir()}
    with Grader(RecordingPool(1, started)) as grader:
        for student in reversed(workload.kinds):
            yield student, grader.grade(challenge, paths[student])
    for student in {kind: student for student, kind in workload.kinds.items()}.values():
        with Grader(RecordingPool(1, started)) as grader:
            yield student, grader.grade(challenge, paths[student])


def _grade(report: Report) -> object:
    return report.status, report.score, report.max_score, [case.verdict for case in report.tests]


def _feedback(report: Report) -> object:
    """Without the line at which a limit stopped the code, since that may be any line of a loop."""
    example = report.counterexample
    if example and "ran into a limit" in example.actual:
        example = example.model_copy(update={"traceback": []})
    return report.diagnosis, example


@click.command(help=__doc__)
@click.option("--submissions", default=10_000, show_default=True)
@click.option("--faulty-every", default=10, show_default=True, help="One in this many loops, crashes, ...")
@click.option("--kill-seconds", default=5.0, show_default=True, help="The mean time between two kills.")
@click.option("--jobs", default=default_size(), show_default=True)
def main(submissions: int, faulty_every: int, kill_seconds: float, jobs: int) -> None:
    started: set[str] = set()
    faults = []
    before = _held()
    for checked in (False, True):
        with tempfile.TemporaryDirectory(prefix="soak-") as scratch:
            workload = _mixed_class(Path(scratch), submissions // 2, faulty_every, checked=checked)
            out = Path(scratch, "results")
            _soak(workload, out, jobs, started, kill_seconds)
            for student, alone in _grades_alone(workload, started):
                soaked = Report.model_validate_json((out / f"reports/{student}.json").read_bytes())
                kind = workload.kinds[student]
                if _grade(soaked) != _grade(alone) or alone.status != "graded":
                    faults.append(f"{student} ({kind}): {_grade(soaked)}, not {_grade(alone)}")
                elif kind == "right" and alone.score != alone.max_score:
                    faults.append(f"{student} is right, and scored {alone.score}.")
                elif _feedback(soaked) != _feedback(alone):
                    faults.append(f"{student} ({kind}): {_feedback(soaked)}, not {_feedback(alone)}")
            click.echo(f"Its cases were {' and '.join(sorted({str(case.mode) for case in alone.tests}))}.")
    click.echo(f"{len(faults)} differ in grade or feedback from that submission alone.")
    left = {name: count - before[name] for name, count in _held().items()}
    left["containers"] = len(_existing(started, stopped_too=True))
    click.echo(f"Left behind: {', '.join(f'{count} {name}' for name, count in left.items())}.")
    if faults or any(count > 0 for count in left.values()):
        raise click.ClickException("\n".join(["The soak failed.", *faults]))


if __name__ == "__main__":
    main()
