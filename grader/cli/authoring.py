"""grader new, grader verify"""

import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.challenge import catalog
from grader.cli.options import sandbox_option, seed_option, warm_pool
from grader.cli.output import text_or_json_option
from grader.cli.suggest import why_not_searched, write_inputs
from grader.errors import ChallengeError
from grader.notices import notify
from sandbox.host.pool import Choice, Pool, default_size
from sandbox.protocol import INPUTS_FILE, SandboxError, SuiteError

if TYPE_CHECKING:
    from grader.challenge.model import Challenge

_EXIT_CODES = {"sound": 0, "unsound": 1, "not_loaded": 2, "grader_error": 3}
# Each sandbox takes longer to start than most checks take to run.
_MOST_JOBS = 4


@click.command("new")
@click.argument("name")
@click.option(
    "--from",
    "source",
    type=click.Path(exists=True, path_type=Path),
    help="Adopt this notebook of nbgrader's or otter's, or the tests and solution in this folder: pytest, "
    "unittest, a Gradescope autograder or a TMC exercise. It is left as it is.",
)
@click.option(
    "--solution",
    type=click.Path(exists=True, path_type=Path),
    help="With --from: the solution's file or folder, for a Gradescope autograder that holds none.",
)
@click.option(
    "--module",
    "modules",
    multiple=True,
    help="With --from: a module that students write. Repeatable. Default: those that the tests import.",
)
@sandbox_option
def new_command(
    name: str, source: Path | None, solution: Path | None, modules: tuple[str, ...], sandbox: Choice
) -> None:
    """Write a challenge to challenges/NAME, or to NAME itself if that is a path."""
    from grader.authoring.adopt import adopt
    from grader.authoring.scaffold import example_files, folder_for, title_for, write_challenge
    from grader.challenge.model import load_challenge

    if (modules or solution) and not source:
        raise click.UsageError(f"--{'module' if modules else 'solution'} goes with --from.")
    folder = folder_for(name)
    with closing(Pool(sandbox, 1, notify)) as pool:
        draft = source and adopt(source, folder, pool, modules, solution)
        files = draft.all_files() if draft else example_files(title_for(folder))
        write_challenge(folder, files)
        click.echo("\n".join(str(folder / path) for path in sorted(files)))
        for remark in draft.remarks if draft else ():
            notify(remark)
        if INPUTS_FILE not in files:
            # Adoption has reported tests that do not load, and a sandbox that does not start.
            with suppress(SuiteError, SandboxError):
                write_inputs(pool, load_challenge(folder))
    notify(f"Next: grader verify {shlex.quote(folder.as_posix())}")


@click.command("verify")
@click.argument("challenges", metavar="CHALLENGE...", nargs=-1, required=True)
@click.option(
    "--mutate", is_flag=True, help="Also show the small changes to the reference that go unnoticed."
)
@click.option("--strict", is_flag=True, help="Exit with 1 on a warning too.")
@text_or_json_option
@click.option(
    "--jobs", type=click.IntRange(1), help=f"Sandboxes at once. Default: one a core, up to {_MOST_JOBS}."
)
@seed_option
@sandbox_option
def verify_command(
    challenges: tuple[str, ...],
    mutate: bool,
    strict: bool,
    format_name: str,
    jobs: int | None,
    seed: int,
    sandbox: Choice,
) -> None:
    """Prove each CHALLENGE (a name or a folder) sound, or say how to mend it. The output quotes hidden tests.

    Exits with 0 if all are sound, 1 if one is unsound, 2 if one cannot be loaded and 3 if the grader failed.
    """
    folders = [catalog.find(name).resolve() for name in challenges]
    with warm_pool(sandbox, challenges[0], jobs or min(default_size(), _MOST_JOBS)) as pool:
        from grader.authoring.findings import Verification
        from grader.authoring.text import render, verdict
        from grader.authoring.verify import verify
        from grader.challenge.model import load_challenge

        results: list[Verification] = []
        for name, folder in zip(challenges, folders, strict=True):
            if sys.stderr.isatty():
                notify(f"Verifying {folder.name}...")
            offers: list[str] = []
            try:
                challenge = load_challenge(folder)
                result = verify(pool, challenge, with_mutants=mutate, seed=seed)
                offers = list(_suggestions(challenge, name)) if result.cases else []
            except ChallengeError as error:
                result = Verification(challenge=folder.name, failure="not_loaded", message=str(error))
            if format_name == "text":
                click.echo(("\n" if results else "") + render(result, offers))
            results.append(result)
    if format_name == "json":
        click.echo(json.dumps([result.model_dump() for result in results], indent=2))
    elif len(results) > 1:
        click.echo("\n".join(["", "Summary", *map(verdict, results)]))
    sys.exit(max(_EXIT_CODES[r.status] or int(strict and bool(r.findings)) for r in results))


def _suggestions(challenge: "Challenge", name: str) -> Iterator[str]:
    """Advice that would make a sound challenge better. It is no warning, so `--strict` lets it pass."""
    if not challenge.has_inputs and not why_not_searched(challenge):
        yield f"`grader suggest {shlex.quote(name)}` writes {INPUTS_FILE}, for counterexamples."
    if not challenge.config.limits.after_timeout_cpu_seconds and not challenge.config.student_tests:
        yield (
            "Code that loops forever uses its whole time limit in every case. To answer such a student "
            "sooner, put `after_timeout_cpu_seconds = 0.1` under [limits] in challenge.toml."
        )
