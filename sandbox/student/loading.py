"""Runs the submission's files, and finds its own lines in a traceback."""

import ast
import builtins
import linecache
import os
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from sandbox.student.offered import Offered
from sandbox.wire.requests import Await

_MAX_LINES = 12
_CELL = "#cell"


def enter(folder: str, offered: Offered) -> None:
    """Makes this process look as if Python had been started in the work folder."""
    os.chdir(folder)
    os.environ.update(HOME=folder, TMPDIR=folder, TEMP=folder, TMP=folder)
    if tempfile := sys.modules.get("tempfile"):
        vars(tempfile)["tempdir"] = folder
    sys.dont_write_bytecode = True
    sys.argv = [""]
    sys.path.insert(0, folder)
    offered.enter(folder)


def run_cell(module_name: str, path: str, number: int, source: str) -> ModuleType:
    module = sys.modules.setdefault(module_name, ModuleType(module_name))
    if "__builtins__" not in vars(module):
        vars(module).update(
            __file__=path, __builtins__=builtins, display=lambda *values, **_: print(*values, sep="\n")
        )
    filename = f"{path}{_CELL}{number}"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    # Jupyter allows `await` outside a function, and such a cell evaluates to a coroutine.
    code = compile(source, filename, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    if coroutine := eval(code, vars(module)):
        Await(coroutine).perform()
    return module


def own_lines(error: BaseException, folder: str) -> tuple[tuple[Any, ...], ...]:
    """(file, cell, line, function) for each of the submission's frames, with recursion folded."""
    walked = traceback.walk_tb(error.__traceback__)
    places = [(frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in walked]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno, "<module>"))
    lines = []
    for filename, line, function in reversed(dict.fromkeys(reversed(places))):
        if filename.startswith(folder + os.sep):
            path, _, cell = filename[len(folder) + 1 :].replace(os.sep, "/").partition(_CELL)
            lines.append((path, int(cell) if cell.isdigit() else None, line or 0, function))
    return tuple(lines[-_MAX_LINES:])


def advice(error: BaseException, folder: str) -> str:
    """Names the cause of a failure that would not have happened on the student's own computer."""
    if isinstance(error, FileNotFoundError) and isinstance(error.filename, str | Path):
        wanted = str(error.filename).replace("\\", "/").lower()
        for path in Path(folder).rglob("*"):
            there = path.relative_to(folder).as_posix()
            if wanted == there.lower() or wanted.endswith(f"/{there.lower()}"):
                return f"The file is {there!r}: write its path just so, in the same letter case."
    if isinstance(error, RecursionError):
        return f"Calls may nest {sys.getrecursionlimit()} deep. Does your recursion reach a base case?"
    if isinstance(error, PermissionError):
        return "Your code has no network and no new processes, and may use only its own folder."
    return ""
