"""Parses a student's source, however broken, without running it."""

import ast
import threading
import warnings

_FILE_NAME = "<submission>"
# Python 3.11 keeps the parser's depth count per interpreter, and fails when two threads share it.
_PARSING = threading.Lock()
# A student's invalid escape is not news for whoever runs the grader.
warnings.filterwarnings("ignore", module=_FILE_NAME)


def parse(source: str | bytes) -> ast.Module | None:
    try:
        with _PARSING:
            return ast.parse(source, _FILE_NAME)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
