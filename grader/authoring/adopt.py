"""Turns a folder of existing tests, and their solution, into a challenge's files."""

from collections.abc import Sequence
from pathlib import Path

from grader.authoring.adoption.draft import Draft
from grader.authoring.adoption.gradescope import is_autograder, read_autograder
from grader.authoring.adoption.project import read_project
from grader.authoring.adoption.trial import settle
from grader.authoring.scaffold import title_for
from grader.challenge.catalog import CONFIG_FILE
from grader.challenge.model import read_folder
from grader.errors import InputError
from sandbox.host.pool import Pool


def adopt(
    source: Path, folder: Path, pool: Pool, named: Sequence[str] = (), solution: Path | None = None
) -> Draft:
    """`folder` is where the challenge will be. `named` are the modules that students write."""
    files, title = read_folder(source), title_for(folder)
    if CONFIG_FILE in files:
        raise InputError(f"{source} is a challenge already. Copy the folder to start from it.")
    if is_autograder(files):
        return settle(read_autograder(files, source, title, named, solution), pool, folder)
    if solution:
        raise InputError(f"--solution goes with a Gradescope autograder. Put the solution in {source}.")
    return settle([read_project(files, source, title, named)], pool, folder)
