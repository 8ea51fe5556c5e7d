"""Each feature, small and large, through the Python API, the server and the commands. Times are in ms.

    python benchmarks/wide.py [--sandbox native] [WORD...]

A WORD picks the rows that have it in their name. `Grader` is a warm one, `html` renders its report, and
`server` runs from upload to score in the native sandbox. The other columns are whole commands, from cold,
with the reference's run already in the cache.
"""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

import click
import requests
from course import serving
from overall import GRADER, command_seconds, in_turns
from shapes import SHAPES, Sample

from grader import Grader, load_challenge
from grader.challenge import catalog
from grader.cli.options import sandbox_option
from grader.course import access
from grader.course.database import Database
from grader.formats import render
from sandbox.folders import write_files
from sandbox.host.pool import Choice

_COLUMNS = ("Grader", "html", "server", "grade", "check", "verify", "hand-out", "Gradescope")
_COMMANDS = ("show alert-report", "doctor", "new {}", "start alert-report {}", "course new {}")


def _write(sample: Sample, challenge: Path, work: Path) -> None:
    for folder, files in ((challenge, sample.challenge), (work, sample.work)):
        folder.mkdir(parents=True)
        write_files(folder, {name: text.encode() for name, text in files.items()})


def _copy(bundled: Path, challenge: Path, work: Path) -> None:
    shutil.copytree(bundled, challenge)
    work.mkdir()
    # In a challenge that has it, test_reference.py is the work.
    shutil.copy(max([*bundled.glob("*reference.py"), *bundled.glob("master.ipynb")]), work)


def _rows() -> Iterator[tuple[str, Callable[[Path, Path], None]]]:
    """Each row's name, and what makes its challenge and its work."""
    for name, (make, *sizes) in SHAPES.items():
        for size in sizes:
            yield f"{size} {name}", partial(_write, make(size))
    for name, folder in catalog.available().items():
        yield name, partial(_copy, folder)


def _seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def _server_seconds(course: Path, work: Path, rounds: int) -> float:
    students = [access.Person("student", f"s{n}") for n in range(rounds + 1)]
    (course / "course.toml").write_text('title = "Wide"')
    (course / "roster.csv").write_text("\n".join(["student", *(each.id for each in students)]))
    with Database.of_course(course) as database:
        tokens = list(access.issue(database, students).values())

    def hand_in() -> None:
        headers = {"Authorization": f"Bearer {tokens.pop()}"}
        files = [("files", (path.name, path.read_bytes())) for path in work.iterdir()]
        receipt = requests.post(f"{url}/api/v1/challenges/sample/submissions", files=files, headers=headers)
        answer = requests.get(f"{url}/api/v1/submissions/{receipt.json()['id']}?wait=60", headers=headers)
        if answer.json()["status"] != "graded":
            raise click.ClickException(f"The server did not grade it: {answer.text}")

    with serving(course) as url:
        hand_in()
        return in_turns(rounds, partial(_seconds, hand_in))[0]


def _time_row(root: Path, grader: Grader, sandbox: Choice, rounds: int) -> list[float]:
    folder, work, own = root / "challenges/sample", root / "work", root / "own"
    challenge, outs = load_challenge(folder), (f"--out={root}/{n}.zip" for n in count())
    if (report := grader.grade(challenge, work)).status != "graded":
        raise click.ClickException(render("text", report))
    command_seconds(GRADER, "start", folder, own)
    [handed_in] = work.iterdir()
    return [
        *in_turns(
            rounds,
            partial(_seconds, lambda: grader.grade(challenge, work)),
            partial(_seconds, lambda: render("html", report)),
        ),
        _server_seconds(root, work, rounds),
        *in_turns(
            rounds,
            lambda: command_seconds(GRADER, "grade", folder, work, "--min-percent=0", "--sandbox", sandbox),
            partial(command_seconds, GRADER, "check", shutil.copy(handed_in, own), "--min-percent=0"),
            lambda: command_seconds(GRADER, "verify", folder, "--sandbox", sandbox),
            lambda: command_seconds(GRADER, "export", "student", folder, next(outs)),
            lambda: command_seconds(GRADER, "export", "gradescope", folder, next(outs)),
        ),
    ]


@click.command(help=__doc__)
@click.argument("words", nargs=-1)
@click.option("--rounds", type=click.IntRange(1), default=3, show_default=True)
@sandbox_option
def main(words: tuple[str, ...], rounds: int, sandbox: Choice) -> None:
    click.echo(f"{'':24}" + "".join(f"{column:>11}" for column in _COLUMNS))
    with tempfile.TemporaryDirectory() as scratch, Grader(sandbox, workers=1) as grader:
        fresh = (Path(scratch, str(number)) for number in count())
        for name, make in _rows():
            if not words or any(word in name for word in words):
                root = next(fresh)
                make(root / "challenges/sample", root / "work")
                times = _time_row(root, grader, sandbox, rounds)
                click.echo(f"{name:24}" + "".join(f"{1000 * seconds:11.0f}" for seconds in times))
        for command in () if words else _COMMANDS:
            times = [command_seconds(GRADER, *command.format(next(fresh)).split()) for _ in range(3)]
            click.echo(f"grader {command.format('X'):28}{1000 * sorted(times)[1]:6.0f}")


if __name__ == "__main__":
    main()
