"""grader start, grader check"""

import gc
import shlex
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import click

from grader.cli.output import (
    exit_code,
    format_option,
    give_report,
    min_percent_option,
)
from grader.errors import InputError
from grader.notices import notify
from grader.student.judges import warm_judge
from grader.student.location import find_work_folder, is_challenge
from sandbox.host.pool import Pool


@click.command("start")
@click.argument("challenge")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
def start_command(challenge: str, folder: Path | None) -> None:
    """Make a work folder, DIR, with the prompt, starter, public tests and data of CHALLENGE.

    Once you have signed in to a course server, its challenges come first. Run this again to get back a
    missing file, or to take the instructor's corrections. It never overwrites your work.
    """
    from grader.student.starting import start_in

    name, handout = _fetch_handout(challenge)
    folder = folder or Path(name)
    written, kept, starter = start_in(folder, handout)
    if len(written) == len(handout):
        prompt = "prompt.html in a browser" if "prompt.html" in handout else "prompt.md"
        click.echo(
            f"Your work folder is {folder}. Read {prompt}, and write your code in {', '.join(starter)}."
        )
    else:
        click.echo(f"Wrote {', '.join(written)}." if written else "There was nothing to add or update.")
    if kept:
        click.echo(f"Kept your own {', '.join(kept)}.")
    click.echo(f"To run the public tests: grader check {shlex.quote(folder.as_posix())}")


def _fetch_handout(challenge: str) -> tuple[str, dict[str, bytes]]:
    from grader.client.session import current_session

    # A bare name means the course's challenge, but a path means that folder.
    if Path(challenge).name == challenge and not is_challenge(Path(challenge)):
        session = current_session()
        if session and (served := session.handout(challenge)):
            return challenge, served

    from grader.challenge.model import load_challenge
    from grader.student.handout import local_handout

    loaded = load_challenge(challenge)
    return loaded.name, local_handout(loaded)


@click.command("check")
@click.argument("path", metavar="[DIR]", default=".", type=click.Path(path_type=Path))
@click.option("--question", metavar="NAME", help="Run only this question's cases.")
@click.option("--watch", is_flag=True, help="Check again whenever you save, until Ctrl-C.")
@format_option
@min_percent_option
def check_command(
    path: Path, question: str | None, watch: bool, format_name: str, min_percent: float
) -> None:
    """Run the public tests on your code in the work folder DIR. Needs no Docker.

    There is no sandbox, so use it only on your own code. Exits with 0 at or above --min-percent of the
    public points, 1 below it, 2 for wrong usage, 3 if the grader failed and 4 if its two runs disagree.
    """
    folder = find_work_folder(path)

    def check(pool: Pool) -> int:
        from grader.student.checking import check_work
        from grader.student.work_folder import open_work_folder

        opened = open_work_folder(folder)
        report = check_work(pool, opened, opened.read_work(path), question)
        give_report(report, folder, format_name)
        return exit_code(report, min_percent)

    if watch:
        _watch(folder, check)
    # A process this short frees nothing worth the search, least of all as it exits.
    gc.disable()
    with warm_judge(folder) as pool:
        code = check(pool)
    gc.freeze()
    sys.exit(code)


def _watch(folder: Path, check: Callable[[Pool], int]) -> NoReturn:
    from grader.student.watching import Snapshot, wait_for_change

    seen: Snapshot = {}
    while True:
        # The next judge starts while the student is still typing.
        with warm_judge(folder) as pool:
            seen = wait_for_change(folder, seen)
            click.clear()
            try:
                check(pool)
            except InputError as error:
                notify(f"Error: {error}")
        notify(f"\nChecked at {time.strftime('%H:%M:%S')}. Waiting for you to save; Ctrl-C stops.")
