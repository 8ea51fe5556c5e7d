"""A test that opens a path which the submission returned must not read with the judge's rights."""

import os
import sys
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from sandbox.judge.student import Student
from sandbox.wire.mirrors import ticket_of


def guard_paths(challenge_folder: str, under_test: Callable[[], Student | None]) -> None:
    # What the judge opens of its own accord. The submission cannot guess the first, and may read the rest.
    own = (challenge_folder, *filter(os.path.isabs, sys.path))

    def audit(event: str, args: tuple[Any, ...]) -> None:
        if event != "open" or not (student := under_test()) or not isinstance(args[0], str | PurePath):
            return
        path = os.fspath(args[0])
        if path.startswith(own) and ".." not in path:
            return
        allowed = (f"{student.folder}{os.sep}", f"{challenge_folder}{os.sep}data{os.sep}")
        record = student.connection.record
        if not os.path.realpath(path).startswith(allowed) and _names(
            [record.last_answer, *record.answers], path, depth=0
        ):
            record.refuse("Your code gave a path outside its own folder. Give a full path inside it.")
            raise PermissionError(f"{path} is outside the submission's folder")

    sys.addaudithook(audit)


def _names(answer: Any, path: str, depth: int) -> bool:
    """Whether the path is one in the answer, lies under it, or climbs out by it."""
    if ticket_of(answer):
        return False
    if isinstance(answer, str | PurePath):
        named = os.fspath(answer)
        if not named or len(named) > 4096:
            return False
        given, opened = PurePath(named), PurePath(path)
        under = bool(given.parts) and opened.is_relative_to(given)
        return under or (".." in given.parts and str(given) in str(opened))
    items = (
        answer.values() if isinstance(answer, dict) else answer if isinstance(answer, list | tuple) else ()
    )
    return depth < 4 and any(_names(item, path, depth + 1) for item in items)
