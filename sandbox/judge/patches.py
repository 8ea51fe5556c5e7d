"""Carries what a test does to libraries into the student process, where the submission's copies live."""

import ast
import inspect
import logging
import os
import random
import sys
import tempfile
import unittest
from collections.abc import Callable, Iterator
from functools import wraps
from itertools import count
from types import ModuleType
from typing import Any

import numpy as np
import pytest

from sandbox.judge import standins
from sandbox.judge.faults import CannotCross, Halt
from sandbox.judge.lending import Lender
from sandbox.wire.handles import has_name
from sandbox.wire.kinds import typed
from sandbox.wire.mirrors import ticket_of

seed_python, seed_numpy = random.seed, np.random.seed
# The judge's own streams serve the submission, so a patch on them works as it is.
_SERVED = {("sys", "stdin"), ("sys", "stdout"), ("sys", "stderr")}
_keys = count()


def _after(owner: Any, name: str, then: Callable[..., None]) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def wrapper(*args: Any, **keywords: Any) -> Any:
        result = original(*args, **keywords)
        then(*args, **keywords)
        return result

    setattr(owner, name, wrapper)


def _tell(*event: Any) -> None:
    if standins.student:
        standins.student.connection.events.append(event)


def _author_error(message: str) -> None:
    if standins.student is None:
        raise CannotCross(message)
    standins.student.connection.record.author_error = message


class Patches:
    def __init__(self, lender: Lender) -> None:
        self._lender = lender
        self._undo: dict[int, list[Callable[[], object]]] = {}

    def install(self, *, mock: bool) -> None:
        _after(random, "seed", lambda a=None, version=2: self._seed("seed python", a))
        _after(np.random, "seed", lambda seed=None: self._seed("seed numpy", seed))
        _after(logging.Logger, "setLevel", lambda logger, _: _tell("log level", logger.name, logger.level))
        for name in ("setattr", "delattr"):
            _after(pytest.MonkeyPatch, name, self._monkeypatched)
        _after(pytest.MonkeyPatch, "setitem", lambda _, dic, name, value: self._dict_patched(dic))
        _after(pytest.MonkeyPatch, "undo", self._undone)
        if mock:
            import unittest.mock

            patcher: Any = unittest.mock._patch
            _after(patcher, "__enter__", lambda patch: self._share(patch, patch.target, patch.attribute))
            _after(patcher, "__exit__", lambda patch, *_: self._undone(patch))
            _after(unittest.mock._patch_dict, "_patch_dict", lambda patch: self._dict_patched(patch.in_dict))
        _serve_source()
        _open_up_temporary_files()
        is_abstract = inspect.isabstract
        vars(inspect)["isabstract"] = lambda cls: (
            bool(getattr(cls, "__abstractmethods__", ())) if ticket_of(cls) else is_abstract(cls)
        )

    def _seed(self, event: str, seed: Any) -> None:
        _tell(event, seed.tolist() if isinstance(seed, np.ndarray | np.generic) else seed)

    def _monkeypatched(self, monkeypatch: Any, *args: Any, **keywords: Any) -> None:
        if monkeypatch._setattr:
            self._share(monkeypatch, *monkeypatch._setattr[-1][:2])

    def _dict_patched(self, target: object) -> None:
        if target is sys.modules:
            _author_error("A patch on sys.modules cannot reach the submission. Patch the names that it uses.")

    def _share(self, owner: object, target: Any, name: str) -> None:
        if type(target) is standins.Module or ticket_of(target):
            return
        if isinstance(target, ModuleType):
            module, qualified_name = target.__name__, ""
        elif isinstance(target, type) and has_name(target):
            module, qualified_name = target.__module__, target.__qualname__
        else:
            if not self._is_the_tests_own(target):
                _author_error(
                    f"A patch on an instance of {type(target).__name__} cannot reach the submission."
                )
            return
        if (module, name) in _SERVED or self._lender.is_challenges(module):
            return
        connection, key = standins.current().connection, next(_keys)
        new = [vars(target)[name]] if name in vars(target) else []
        # A fault is latched. Raising here would leave the judge's half of the patch in place.
        try:
            connection.request("patch", key, module, qualified_name, name, *new)
        except Halt:
            return
        self._undo.setdefault(id(owner), []).append(lambda: connection.request("unpatch", key))

    def _is_the_tests_own(self, target: object) -> bool:
        served = any(target is stream for stream in (sys.stdin, sys.stdout, sys.stderr))
        return served or isinstance(target, unittest.TestCase) or self._lender.rights(target) is not None

    def _undone(self, owner: object) -> None:
        for undo in reversed(self._undo.pop(id(owner), [])):
            undo()


def _open_up_temporary_files() -> None:
    """They are made in the work folder, and the submission may be another user."""
    make_folder, make_file = tempfile.mkdtemp, vars(tempfile)["_mkstemp_inner"]

    def shared(path: str, mode: int) -> str:
        if standins.student and os.fsdecode(path).startswith(f"{standins.student.folder}{os.sep}"):
            os.chmod(path, mode)  # noqa: PTH101
        return path

    def open_file(*args: Any) -> tuple[int, str]:
        descriptor, path = make_file(*args)
        return descriptor, shared(path, 0o666)

    vars(tempfile).update(
        mkdtemp=lambda *a, **k: shared(make_folder(*a, **k), 0o777), _mkstemp_inner=open_file
    )


def _serve_source() -> None:
    local = inspect.getsourcelines

    def getsourcelines(value: Any) -> tuple[list[str], int]:
        if type(value) in standins.STAND_INS:
            value = standins.remote(value)
        if ticket_of(value) is None:
            return local(value)
        student = standins.current()
        lines, first = typed(student.connection.request("source", value), list, int)
        # The student process could say anything; the files are what was handed in.
        source = "".join(lines).rstrip("\n").encode()
        if not source or not any(source in file for file in student.program["files"].values()):
            raise OSError("could not get source code")
        return lines, first

    inspect.getsourcelines = getsourcelines  # type: ignore[assignment]


def assignments_to_libraries(tree: ast.Module, module: ModuleType, lender: Lender) -> Iterator[ast.Attribute]:
    """`time.sleep = fake` cannot be seen as it happens, so it is found in the source."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            root = node.value
            while isinstance(root, ast.Attribute):
                root = root.value
            target = vars(module).get(root.id) if isinstance(root, ast.Name) else None
            if type(target) is not ModuleType or lender.is_challenges(target.__name__):
                continue
            if (target.__name__, node.attr) not in _SERVED and target.__name__ not in ("unittest", "pytest"):
                yield node
