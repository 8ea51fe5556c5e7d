"""What exact and checked cases cost in `grader batch`, beside a grader that runs them only in isolation.

python benchmarks/two_runs.py --against OTHER/.venv/bin/grader [--sandbox native]

Each run starts with an empty cache.
"""

import os
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

import click
from overall import GRADER, command_seconds, in_turns
from workload import make_workload

from grader.cli.options import sandbox_option
from sandbox.folders import write_files
from sandbox.host.pool import Choice

_ACCOUNT = """
class Overdrawn(Exception):
    pass

class Account:
    def __init__(self, owner, balance=0):
        self.owner, self.balance, self.history = owner, balance, []

    def deposit(self, amount):
        self.balance += amount
        self.history.append(amount)

    def withdraw(self, amount):
        if amount > self.balance:
            raise Overdrawn(self.owner)
        self.deposit(-amount)

    def save(self, path):
        path.write_text(f"{self.owner},{self.balance}")
"""
_ACCOUNT_TESTS = """
import pytest
from solution import Account, Overdrawn

@pytest.fixture
def account():
    return Account("pump", 100)

@pytest.mark.parametrize("amount", range(1, SIZE))
def test_moves(account, amount):
    account.deposit(2 * amount)
    account.withdraw(amount)
    assert account.balance == 100 + amount and account.history == [2 * amount, -amount]

def test_overdrawn(account):
    account.withdraw(100)
    with pytest.raises(Overdrawn):
        account.withdraw(1)

def test_saved(account, tmp_path):
    account.save(tmp_path / "a")
    assert (tmp_path / "a").read_text() == "pump,100"
"""


def _exact(folder: Path, students: int) -> tuple[Path, Path]:
    workload = make_workload(folder, students)
    return workload.challenge, workload.submissions


def _all_checked(folder: Path, students: int) -> tuple[Path, Path]:
    """The worst case: the isolated run is as cheap as it gets, and every case is run again."""
    challenge, submissions = _exact(folder, students)
    for path in challenge.glob("test_*.py"):
        path.write_text(f"{path.read_text()}\nimport sys\nsys.setrecursionlimit(2000)\n")
    return challenge, submissions


def _classes(folder: Path, students: int, cases: int) -> tuple[Path, Path]:
    files = {f"account/{name}": _ACCOUNT for name in ("prompt.md", "starter.py", "reference.py")}
    files["account/challenge.toml"] = 'title = "Account"'
    files["account/test_public.py"] = _ACCOUNT_TESTS.replace("SIZE", "2")
    files["account/test_hidden.py"] = _ACCOUNT_TESTS.replace("SIZE", str(cases - 4))
    for number in range(students):
        code = _ACCOUNT if number % 3 else _ACCOUNT.replace("amount > self", "amount >= self")
        files[f"class/student{number}.py"] = f"{code}\nNUMBER = {number}\n"
    write_files(folder, {path: text.encode() for path, text in files.items()})
    return folder / "account", folder / "class"


_SUITES: dict[str, Callable[[Path, int], tuple[Path, Path]]] = {
    "20 exact cases": _exact,
    "the same 20, all checked": _all_checked,
    "a class with files, 8 checked cases": partial(_classes, cases=8),
    "the same, 100 checked cases": partial(_classes, cases=100),
}


@click.command(help=__doc__)
@click.option("--against", type=click.Path(exists=True), required=True, help="The other `grader` command.")
@click.option("--submissions", default=300, show_default=True)
@click.option("--repeats", default=3, show_default=True)
@sandbox_option
def main(against: str, submissions: int, repeats: int, sandbox: Choice) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folders = (Path(scratch, str(number)) for number in count())

        def batch(grader: str | Path, *inputs: Path) -> float:
            os.environ["GRADER_CACHE"] = str(next(folders))
            seconds = command_seconds(
                grader, "batch", *inputs, "--out", out := next(folders), "--sandbox", sandbox
            )
            shutil.rmtree(out)
            return 1000 * seconds / submissions

        click.echo(f"{'ms for each submission':40}this one  the other  ratio")
        for name, make in _SUITES.items():
            inputs = make(next(folders), submissions)
            ours, theirs = in_turns(
                repeats, partial(batch, GRADER, *inputs), partial(batch, against, *inputs)
            )
            click.echo(f"{name:40}{ours:8.1f}{theirs:11.1f}{ours / theirs:7.2f}")


if __name__ == "__main__":
    main()
