"""grader login, grader submit"""

import os
import sys
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit

import click

from grader.cli.output import (
    ReportFiles,
    exit_code,
    format_option,
    give_report,
    min_percent_option,
    report_option,
)
from grader.client.session import RequestRefused, Session, Unavailable, current_session, server_url
from grader.errors import InputError, Rejected
from grader.formats.escaping import one_line
from grader.notices import notify

_TURNED_DOWN = (409, 413, 429)


@click.command("login")
@click.argument("url")
@click.option("--token", envvar="GRADER_TOKEN", show_envvar=True, help="Asked for if URL is not your link.")
def login_command(url: str, token: str | None) -> None:
    """Sign in to the course server at URL, which may be your personal link, and remember it."""
    from grader.client.handing_in import account

    root = server_url(url)
    if root.startswith("http:") and urlsplit(root).hostname not in ("localhost", "127.0.0.1", "::1"):
        notify("Warning: this address is not https://, so others on your network can read your token.")
    session = Session.of(root, url.partition("#")[2] or token or _ask_for_token())
    you = account(session)
    session.save()
    click.echo(one_line(f"Signed in to {you.course} as {you.id}."))
    if os.environ.get("GRADER_TOKEN", session.token) != session.token:
        notify("GRADER_TOKEN is set, and is used in place of this token until you unset it.")


def _ask_for_token() -> str:
    if not sys.stdin.isatty():
        if token := sys.stdin.readline().strip():
            return token
        raise InputError("Give your personal link as URL, or your token with --token.")
    typed: str = click.prompt("Token", hide_input=True, err=True)
    return typed.rpartition("#")[2]


@click.command("submit")
@click.argument("path", metavar="[DIR]", default=".", type=click.Path(exists=True, path_type=Path))
@click.option("--challenge", metavar="NAME", help="Needed only outside a work folder.")
@format_option
@report_option
@click.option(
    "--wait",
    metavar="SECONDS",
    type=click.IntRange(min=1),
    default=600,
    show_default=True,
    help="How long to wait for the report.",
)
@min_percent_option
def submit_command(
    path: Path, challenge: str | None, format_name: str, files: ReportFiles, wait: int, min_percent: float
) -> None:
    """Hand in the work folder DIR, or one .py, .ipynb or .zip, and print the report.

    Uses GRADER_URL and GRADER_TOKEN, or else `grader login`. Exits with 0 at or above --min-percent, 1 below
    it or if the work was not accepted, 2 for wrong usage, 3 if the server or the grader failed and 4 if
    the score waits for a person's mark or ruling.
    """
    from grader.client import handing_in

    session = current_session()
    if session is None:
        raise InputError("You are not signed in. Run `grader login` with your personal link.")
    challenge, path = (challenge, path) if challenge else handing_in.work_at(path)
    receipt = None
    try:
        receipt = sent = handing_in.hand_in(session, challenge, path)
        notify(handing_in.headline(receipt))
        receipt = handing_in.await_report(session, receipt, wait)
    except Unavailable as error:
        fate = "Your work was received." if receipt else "You have no receipt: submit again."
        _fail(f"{error} {fate}", 3)
    except (RequestRefused, Rejected) as refusal:
        if isinstance(refusal, RequestRefused) and refusal.status not in _TURNED_DOWN:
            raise
        _fail(f"Nothing was handed in. {refusal}", 1)
    for remark in handing_in.remarks(receipt, repeat=sent.repeat):
        notify(remark)
    if receipt.report is None:
        _fail(f"It is not graded yet. The report will be at {session.url}/submissions/{receipt.id}", 3)
    give_report(receipt.report, path, format_name, files)
    sys.exit(exit_code(receipt.report, min_percent))


def _fail(message: str, code: int) -> NoReturn:
    notify(f"Error: {message}")
    sys.exit(code)
