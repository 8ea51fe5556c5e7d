"""Shows how far a batch is, on standard error: a bar on a terminal, and now and then a line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from grader.notices import notify

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress(total: int) -> Iterator[Callable[[], None]]:
    """Gives a function to call as each student is done."""
    if sys.stderr.isatty():
        with click.progressbar(length=total, label="Grading", show_pos=True, file=sys.stderr) as bar:
            yield lambda: bar.update(1)
        return
    done, last_line = 0, time.monotonic()

    def advance() -> None:
        nonlocal done, last_line
        done += 1
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            notify(f"Grading: {done} of {total}")
            last_line = time.monotonic()

    yield advance
