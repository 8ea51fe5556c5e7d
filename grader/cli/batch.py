"""grader batch"""

import sys
from pathlib import Path
from typing import Any

import click

from grader.cli.options import jobs_option, sandbox_option, seed_option, warm_pool
from grader.errors import ChallengeError
from grader.formats.escaping import visible
from grader.notices import notify
from sandbox.host.pool import Choice
from sandbox.protocol import SandboxError, SuiteError

_CSV_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
lms_option = click.option(
    "--lms",
    type=click.Choice(["canvas", "moodle", "blackboard", "brightspace", "folder"]),
    help="What SUBMISSIONS is, should the names in it mislead.",
)
column_option = click.option("--column", help="The gradebook's column to fill.")
missing_option = click.option(
    "--missing",
    type=click.Choice(["blank", "zero"]),
    default="blank",
    show_default=True,
    help="What the gradebook gets for a student with nothing gradable.",
)
never_lower_option = click.option(
    "--never-lower", is_flag=True, help="Keep the earlier grade where the new one is lower, from now on."
)
allow_lower_option = click.option(
    "--allow-lower", is_flag=True, help="Let go of the grades that --never-lower kept."
)
accept_option = click.option(
    "--accept", multiple=True, metavar="[STUDENT:]CASE", help="Give a disputed case its points. Repeatable."
)
refuse_option = click.option(
    "--refuse", multiple=True, metavar="[STUDENT:]CASE", help="Leave a disputed case failed. Repeatable."
)


def check_lowering_options(never_lower: bool, allow_lower: bool) -> None:
    if never_lower and allow_lower:
        raise click.UsageError("--never-lower and --allow-lower do not go together.")


def check_gradebook_options(gradebook: Path | None, column: str | None, missing: str) -> None:
    if not gradebook and (column or missing != "blank"):
        raise click.UsageError("--column and --missing need --gradebook.")


@click.command("batch")
@click.argument("challenge")
@click.argument("submissions", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder for results."
)
@jobs_option
@lms_option
@click.option("--dry-run", is_flag=True, help="Grade and show what would move, but write nothing.")
@click.option("--only", multiple=True, metavar="STUDENT", help="Grade just this student, afresh. Repeatable.")
@never_lower_option
@allow_lower_option
@click.option("--forget-absent", is_flag=True, help="Drop earlier results of students not in SUBMISSIONS.")
@click.option("--adjustments", type=_CSV_FILE, help="CSV with student,question,points,reason.")
@accept_option
@refuse_option
@click.option("--gradebook", type=_CSV_FILE, help="A Canvas gradebook or Moodle worksheet to fill a copy of.")
@column_option
@missing_option
@click.option(
    "--counterexamples/--no-counterexamples",
    default=True,
    show_default=True,
    help="Search for a small call that each wrong submission fails.",
)
@seed_option
@sandbox_option
def batch_command(challenge: str, jobs: int | None, sandbox: Choice, **asked: Any) -> None:
    """Grade SUBMISSIONS (a folder, or an LMS's download as it comes) against CHALLENGE.

    Run the same command again to resume, or to regrade after the challenge, a submission or the
    sandbox's Python or packages changed.

    Exits with 0 if every submission has a result, 2 for wrong usage and 3 if the grader failed on any.
    """
    check_gradebook_options(asked["gradebook"], asked["column"], asked["missing"])
    check_lowering_options(asked["never_lower"], asked["allow_lower"])
    with warm_pool(sandbox, challenge, jobs, wait=False, busy=True) as pool:
        from grader.batch.options import Options
        from grader.batch.run import run_batch
        from grader.challenge.model import load_challenge
        from grader.grading.engine import Grader

        options = Options(**asked)
        try:
            failures = run_batch(Grader(pool), load_challenge(challenge), options, click.echo)
        except SuiteError as error:
            raise ChallengeError(visible(f"The challenge cannot be loaded. {error.args[-1]}")) from None
        except SandboxError as error:
            notify(visible(f"Error: Nothing was graded. {error}"))
            sys.exit(3)
        except KeyboardInterrupt:
            if not options.dry_run:
                notify("\nThe results so far are saved. Run the same command to go on.")
            raise
    sys.exit(3 if failures else 0)
