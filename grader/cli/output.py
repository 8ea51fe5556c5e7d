"""How commands give their result: on standard output, in files and as an exit code."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.errors import InputError
from grader.formats import FORMATS, render

if TYPE_CHECKING:
    from grader.report import AnyReport
    from grader.submission.model import Submission

ReportFiles = Sequence[tuple[str, Path]]


def _report_files(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> ReportFiles:
    pairs = [value.partition("=")[::2] for value in values]
    if not all(name in FORMATS and path for name, path in pairs):
        raise click.BadParameter(f"write FORMAT=PATH, where FORMAT is one of {', '.join(FORMATS)}")
    return [(name, Path(path)) for name, path in pairs]


_format_option = partial(click.option, "--format", "format_name", default="text", show_default=True)
format_option = _format_option(type=click.Choice(FORMATS))
text_or_json_option = _format_option(type=click.Choice(["text", "json"]))
report_option = click.option(
    "--report",
    "files",
    multiple=True,
    metavar="FORMAT=PATH",
    callback=_report_files,
    help="Also write the report to a file. Repeatable.",
)
min_percent_option = click.option(
    "--min-percent",
    type=click.FloatRange(0, 100),
    default=100,
    show_default=True,
    help="Exit with 1 below this, or with 4 if that waits for a person's mark or ruling.",
)


def give_report(
    report: "AnyReport",
    source: Path,
    format_name: str,
    files: ReportFiles = (),
    code: "Submission | None" = None,
) -> None:
    """Prints the report and writes `files`. `source` is the submission's path, for annotations."""
    if format_name == "text":
        from grader.formats.terminal import print_report

        print_report(report)
    else:
        click.echo(render(format_name, report, code).encode(errors="backslashreplace"), nl=False)
    sys.stdout.flush()
    for name, path in files:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(render(name, report, code), encoding="utf-8", errors="backslashreplace")
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    from grader.formats.github import announce

    announce(report, source)


def exit_code(report: "AnyReport", min_percent: float) -> int:
    if report.status == "grader_error":
        return 2 if getattr(report, "error_kind", None) == "challenge_load" else 3
    enough = report.percent is not None and report.percent >= min_percent
    if not report.is_final and report.could_reach(min_percent):
        # The score can only rise, so a lower bar that is met stays met. Full marks must be final.
        return 0 if enough and min_percent < 100 else 4
    return 0 if enough else 1
