"""grader grade"""

import sys
from pathlib import Path

import click

from grader.cli.options import sandbox_option, seed_option, warm_pool
from grader.cli.output import (
    ReportFiles,
    exit_code,
    format_option,
    give_report,
    min_percent_option,
    report_option,
)
from sandbox.host.pool import Choice


@click.command("grade")
@click.argument("challenge")
@click.argument("submission", type=click.Path(exists=True, path_type=Path))
@format_option
@report_option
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
    files: ReportFiles,
    view: str,
    min_percent: float,
    seed: int,
    sandbox: Choice,
) -> None:
    """Grade SUBMISSION (a .py, .ipynb, .zip or folder) against CHALLENGE (a name or a folder).

    Exits with 0 at or above --min-percent, 1 below it, 2 for wrong usage, 3 if the grader failed and 4 if
    the score waits for a person's mark or ruling.
    """
    with warm_pool(sandbox, challenge, workers=1, wait=False) as pool:
        from grader.challenge.model import load_challenge
        from grader.grading.engine import Grader, read_or_reject
        from grader.submission.model import Submission

        loaded = load_challenge(challenge)
        handed_in = read_or_reject(submission, loaded)
        _prepare_for_report()
        report = Grader(pool).grade(loaded, handed_in, seed=seed)
        shown = report if view == "instructor" else report.for_student()
        code = handed_in if isinstance(handed_in, Submission) else None
        give_report(shown, submission, format_name, files, code)
    sys.exit(exit_code(report, min_percent))


def _prepare_for_report() -> None:
    """Does, while the sandbox comes up, what is otherwise left until its first use."""
    import platformdirs  # noqa: F401

    import grader.formats.github  # noqa: F401
    from grader.report import Case, Provenance, Question, Report, StudentCase, StudentReport

    for model in (Case, Provenance, Question, Report, StudentCase, StudentReport):
        model.model_rebuild()
