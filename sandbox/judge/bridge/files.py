"""Decides which file a test gets, now that its current folder is one that the submission can write in.

Whatever the tests rely on is read from a copy that the submission cannot reach: the challenge's own files,
its data unless the reference changes that too, and the submission's source. Everything else is shared.
"""

import builtins
import io
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import chdir
from functools import wraps
from os import getcwd
from pathlib import PurePath
from typing import Any

from sandbox.judge.bridge.record import Record, Refusal
from sandbox.judge.bridge.standins import Slot
from sandbox.judge.bridge.student import Student
from sandbox.wire.mirrors import ticket_of

_WRITING_FLAGS = os.O_WRONLY | os.O_RDWR
_CHANGES = ("os.remove", "os.rmdir", "os.mkdir", "os.rename", "os.truncate", "os.chmod")
_USES_A_PATH = frozenset(["open", "os.listdir", "os.scandir", "sqlite3.connect", *_CHANGES])


class Files:
    def __init__(self, slot: Slot[Student], challenge_folder: str, challenge_files: list[str]) -> None:
        self._slot = slot
        self._folder = challenge_folder
        self._private = {path.partition("/")[0] for path in challenge_files} - {"data"}
        self.source_was_read = False

    def install(self) -> None:
        """Call before the tests are imported, since they may keep `open` under another name."""
        self._redirect(io, "open", lambda mode="r", *_, **__: not set(mode).isdisjoint("wax+"))
        vars(builtins)["open"] = io.open
        self._redirect(os, "open", lambda flags=0, *_, **__: flags & _WRITING_FLAGS)
        for name in ("stat", "listdir", "scandir"):
            self._redirect(os, name, lambda *_, **__: False)
        for owner, name in ((subprocess.Popen, "__init__"), (os, "system")):
            setattr(owner, name, self._outside_work_folder(getattr(owner, name)))

    def guard(self) -> None:
        """Call once the tests are imported."""
        if sqlite3 := sys.modules.get("sqlite3"):
            self._redirect(sqlite3, "connect", lambda *_, **__: False)
        # What the judge imports from. The submission cannot guess the first, and may read the rest.
        own = (self._folder, *sys.path)

        def audit(event: str, args: tuple[Any, ...]) -> None:
            if event not in _USES_A_PATH or not (student := self._slot.student) or not student.in_case:
                return
            for given in args[: 1 + (event == "os.rename")]:
                path = os.fsdecode(given) if isinstance(given, str | bytes | PurePath) else ""
                if path and not (
                    event == "open"
                    and path.startswith(own)
                    and ".." not in path
                    and path.endswith((".py", ".pyc"))
                ):
                    inside = (f"{student.folder.path}{os.sep}", f"{self._folder}{os.sep}data{os.sep}")
                    if not f"{os.path.realpath(path)}{os.sep}".startswith(inside):
                        _refuse_if_given(student.record, path)

        sys.addaudithook(audit)

    def _redirect(self, owner: Any, name: str, is_writing: Callable[..., object]) -> None:
        original = getattr(owner, name)

        @wraps(original)
        def redirected(*args: Any, **keywords: Any) -> Any:
            student = self._slot.student
            if student and student.in_case and args and keywords.get("dir_fd") is None:
                args = (self._choose(student, args[0], bool(is_writing(*args[1:], **keywords))), *args[1:])
            return original(*args, **keywords)

        # A test may pass it on, and then it must go by name.
        redirected.__module__ = owner.__name__
        setattr(owner, name, redirected)

    def _choose(self, student: Student, given: Any, writing: bool) -> Any:
        if not isinstance(given, str | PurePath):
            return given
        path, folder, plan = os.path.abspath(given), student.folder, student.folder_plan  # noqa: PTH100
        if "sources" in vars(folder) and path.startswith(f"{folder.sources}{os.sep}"):
            self.source_was_read = True
        if not path.startswith(f"{folder.path}{os.sep}"):
            return given
        inner = path.removeprefix(f"{folder.path}{os.sep}").replace(os.sep, "/")
        student.record.only_plain_values = False
        if folder.holds_source(inner) and not writing:
            self.source_was_read = student.record.touched = True
            return f"{folder.sources}{os.sep}{inner}"
        if inner.partition("/")[0] in self._private and not folder.holds_source(inner):
            _refuse_if_given(student.record, os.fspath(given))
        elif writing or plan is None or inner not in folder.data_paths or inner in plan["changed"]:
            return given
        own = f"{self._folder}{os.sep}{inner}"
        # A file that was handed in under data/ is in the work folder alone.
        return own if not inner.startswith("data") or os.path.lexists(own) else given

    def _outside_work_folder(self, start: Callable[..., Any]) -> Callable[..., Any]:
        """A program that a test starts has the judge's rights, so it must not run the submission's files."""

        @wraps(start)
        def started(*args: Any, **keywords: Any) -> Any:
            student = self._slot.student
            if not student or not student.in_case:
                return start(*args, **keywords)
            student.record.only_plain_values = False
            words = [word for arg in (*args, keywords.get("args")) for word in _words(arg)]
            runs_python = words and "python" in PurePath(words[0]).name and "-m" not in words
            if runs_python and any(word.startswith(str(student.folder.path.parent)) for word in words):
                student.cannot_cross("A test cannot start the submission as a program. Use `run_script`.")
            with chdir(self._folder if getcwd() == str(student.folder.path) else getcwd()):
                return start(*args, **keywords)

        return started


def _words(command: Any) -> list[str]:
    return (
        command.split()
        if isinstance(command, str)
        else list(map(str, command))
        if isinstance(command, list | tuple)
        else []
    )


def _refuse_if_given(record: Record, path: str) -> None:
    """A test that opens a path which the submission gave must not do so with the judge's rights."""
    if _names([record.last_answer, *record.answers, *record.callback_arguments], path, depth=0):
        record.refuse(Refusal("Your code gave a path outside its own folder. Give a full path inside it."))
        raise PermissionError(f"{path} is outside the submission's folder")


def _names(answer: Any, path: str, depth: int) -> bool:
    """Whether the path is one in the answer, lies under it, or climbs out by it."""
    if issubclass(type(answer), str | bytes | PurePath):
        named = str.__str__(answer) if isinstance(answer, str) else os.fsdecode(answer)
        if not named or len(named) > 4096:
            return False
        given, opened = PurePath(named), PurePath(path)
        under = bool(given.parts) and opened.is_relative_to(given)
        return under or (".." in given.parts and str(given) in str(opened))
    if ticket_of(answer):
        return False
    items = (
        answer.values() if isinstance(answer, dict) else answer if isinstance(answer, list | tuple) else ()
    )
    return depth < 4 and any(_names(item, path, depth + 1) for item in items)
