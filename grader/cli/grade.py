"""grader grade"""

import sys
from pathlib import Path

import click

from grader.cli.options import exit_code, min_percent_option, sandbox_option, seed_option, warm_pool
from grader.errors import InputError
from grader.formats import FORMATS, render
from sandbox.host.pool import Choice


def _report_files(
    ctx: click.Context, param: click.Parameter, values: tuple[str, ...]
) -> list[tuple[str, Path]]:
    pairs = [value.partition("=")[::2] for value in values]
    if not all(name in FORMATS and path for name, path in pairs):
        raise click.BadParameter(f"write FORMAT=PATH, where FORMAT is one of {', '.join(FORMATS)}")
    return [(name, Path(path)) for name, path in pairs]


@click.command("grade")
@click.argument("challenge")
@click.argument("submission", type=click.Path(exists=True, path_type=Path))
@click.option("--format", "format_name", type=click.Choice(FORMATS), default="text", show_default=True)
@click.option(
    "--report",
    "files",
    multiple=True,
    metavar="FORMAT=PATH",
    callback=_report_files,
    help="Also write the report to a file. Repeatable.",
)
@click.option(
    "--view",
    type=click.Choice(["student", "instructor"]),
    default="student",
    show_default=True,
    help="The instructor's view shows hidden cases in full.",
)
@min_percent_option
@seed_option
@sandbox_option
def grade_command(
    challenge: str,
    submission: Path,
    format_name: str,
    files: list[tuple[str, Path]],
    view: str,
    min_percent: float,
    seed: int,
    sandbox: Choice,
) -> None:
    """Grade SUBMISSION (a .py, .ipynb, .zip or folder) against CHALLENGE (a name or a folder).

    Exits with 0 at or above --min-percent, 1 below it, 2 for wrong usage and 3 if the grader failed.
    """
    with warm_pool(sandbox, challenge, workers=1) as pool:
        from grader.challenge.model import load_challenge
        from grader.formats.github import announce
        from grader.formats.terminal import print_report
        from grader.grading.engine import Grader, read_or_reject
        from grader.submission.model import Submission

        loaded = load_challenge(challenge)
        handed_in = read_or_reject(submission, loaded)
        report = Grader(pool).grade(loaded, handed_in, seed=seed)
        shown = report if view == "instructor" else report.for_student()
        code = handed_in if isinstance(handed_in, Submission) else None
        if format_name == "text":
            print_report(shown)
        else:
            click.echo(render(format_name, shown, code).encode(errors="backslashreplace"), nl=False)
        for name, path in files:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(render(name, shown, code), encoding="utf-8", errors="backslashreplace")
            except OSError as error:
                raise InputError(f"{path} cannot be written: {error.strerror}.") from None
        announce(shown, submission)
    sys.exit(exit_code(report, min_percent))
