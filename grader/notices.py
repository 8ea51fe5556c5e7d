"""Progress and remarks go to standard error: standard output carries the result alone."""

import sys


def notify(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
