"""grader list, grader show"""

import sys
from pathlib import Path

import click

from grader.challenge import catalog
from grader.errors import ChallengeError
from grader.notices import notify


@click.command("list")
def list_command() -> None:
    """List the challenges in ./challenges and the bundled ones, in teaching order.

    In a course folder, the course's own come first.
    """
    found = catalog.available()
    if Path("course.toml").is_file():
        notify("In this course:")
        _list({name: folder for name, folder in found.items() if folder.parent != catalog.BUNDLED})
        notify("\nBundled, and not in this course:")
        found = {name: folder for name, folder in found.items() if folder.parent == catalog.BUNDLED}
    _list(found)


def _list(folders: dict[str, Path]) -> None:
    rows = []
    for name, folder in folders.items():
        try:
            settings = catalog.read_toml(folder / catalog.CONFIG_FILE)
        except ChallengeError as error:
            notify(str(error))
            continue
        order = settings.get("order")
        rows.append((order if isinstance(order, int) else sys.maxsize, name, settings.get("title", "")))
    width = max((len(name) for _, name, _ in rows), default=0)
    for _, name, title in sorted(rows):
        click.echo(f"{name:{width}}  {title}")


@click.command("show")
@click.argument("challenge")
def show_command(challenge: str) -> None:
    """Print the prompt of CHALLENGE (a name or a folder)."""
    from grader.challenge.model import load_challenge

    prompt = load_challenge(challenge).prompt
    if sys.stdout.isatty():
        from rich.console import Console
        from rich.markdown import Markdown

        console = Console()
        console.print(Markdown(prompt), width=min(console.width, 100))
    else:
        click.echo(prompt, nl=False)
