"""Does what the judge asks with the submission's objects."""

import copy
import enum
import importlib
import inspect
import logging
import os
import random
import sys
import threading
from functools import reduce
from os import _exit, chdir
from typing import IO, Any, NoReturn

import numpy as np

from sandbox.student import loading
from sandbox.student.constants import ANSWERS
from sandbox.student.offered import Offered
from sandbox.student.script import run_script
from sandbox.student.streams import Streams
from sandbox.wire import exceptions
from sandbox.wire.codec import is_plain_class, plain_value
from sandbox.wire.frames import Channel, TooBig
from sandbox.wire.handles import NAMED, has_name
from sandbox.wire.kinds import Parts
from sandbox.wire.mirrors import call_special
from sandbox.wire.peer import OUT_OF_MEMORY, RAISED, RETURNED, TOO_BIG, Peer

_ABSENT = object()
_seed_python, _seed_numpy = random.seed, np.random.seed


class Server(Peer):
    def __init__(self, channel: Channel, folder: str) -> None:
        super().__init__(channel)
        self._folder = folder
        self._streams = Streams(self.request)
        self._expected_names: set[str] = set()
        self._constant: str | None = None
        self._patched: dict[int, tuple[Any, str, Any]] = {}
        self._marks: dict[int, tuple[object, dict[str, Any]]] = {}
        self._operations: dict[str, Any] = {
            "call": self._call,
            "special": call_special,
            "get": _get,
            "set": setattr,
            "delete": delattr,
            "dir": dir,
            "copy": lambda value, deep: copy.deepcopy(value) if deep else copy.copy(value),
            "value": plain_value,
            "await": loading.wait_for,
            "source": lambda value: inspect.getsourcelines(value),
            "import": importlib.import_module,
            "reload": importlib.reload,
            "cell": loading.run_cell,
            "script": run_script,
            "defined": lambda module: tuple(name for name in vars(module) if name[:2] != "__"),
            "patch": self._patch,
            "unpatch": self._unpatch,
            "threads": threading.active_count,
        }

    def serve(self) -> NoReturn:
        self._streams.install()
        self.turn_lock.acquire()
        while True:
            _, request = self.receive()
            # While the submission runs, any of its threads may take a turn to call back.
            self.turn_lock.release()
            reply = self.answer(request)
            del request
            self.turn_lock.acquire()
            self.send(*reply)
            del reply

    def attribute(self, target: Any, name: str) -> Any:
        marks = self._marks.get(id(target), (None, {}))[1]
        return marks[name] if name in marks else super().attribute(target, name)

    def request(self, *request: Any) -> Any:
        if request[0] == "set" and request[2].startswith("_"):
            # The test's private attributes are out of reach, but `node._seen = True` is the student's own.
            self._marks.setdefault(id(request[1]), (request[1], {}))[1][request[2]] = request[3]
            return None
        message_type, parts = self.exchange(request)
        if message_type == RAISED:
            raise parts[0]
        return parts[0]

    def answer(self, request: Parts) -> tuple[int, Parts]:
        try:
            return RETURNED, (self._operations[request[0]](*request[1:]),)
        except BaseException as error:
            return self._raised(error)

    def send(self, message_type: int, parts: Parts, *, with_changes: bool = True) -> None:
        try:
            super().send(message_type, parts)
        except TooBig as error:
            super().send(TOO_BIG, (str(error),), with_changes=False)
        except Exception as error:
            if message_type not in (RETURNED, RAISED):
                raise
            super().send(*self._raised(error), with_changes=False)

    def _raised(self, error: BaseException) -> tuple[int, Parts]:
        lines = loading.own_lines(error, self._folder)
        # The frames would keep every local alive for as long as the judge holds the exception.
        error.__traceback__ = None
        return RAISED, (error, lines, loading.advice(error, self._folder))

    def outgoing_events(self) -> Parts:
        return self._streams.take()

    def handle_events(self, events: Parts) -> None:
        for name, *values in events:
            match name:
                case "seed":
                    self._streams.begin_case()
                    _seed_python(values[0])
                    _seed_numpy(values[0])
                case "seed python":
                    _seed_python(values[0])
                case "seed numpy":
                    _seed_numpy(values[0])
                case "chdir":
                    chdir(values[0])
                case "setenv":
                    os.environ[values[0]] = values[1]
                case "unsetenv":
                    os.environ.pop(values[0], None)
                case "log level":
                    logging.getLogger(values[0]).setLevel(values[1])
                case "expect":
                    self._expected_names.update(values)
                case "constant":
                    self._constant = values[0]

    def describe(self, value: Any, copyable: bool) -> tuple[int, Parts] | None:
        cls = type(value)
        if described := super().describe(value, copyable):
            return described
        if issubclass(cls, BaseException):
            return self.lend_exception(value, exceptions.split(value))
        if issubclass(cls, type):
            is_error = issubclass(value, BaseException)
            if (is_error or is_plain_class(value)) and not self._is_own(value) and has_name(value):
                # The judge may not have loaded the library that defines it.
                bases = [b for b in value.__bases__ if issubclass(b, Exception)] if is_error else []
                return NAMED, (value.__module__, value.__qualname__, *bases)
            return self.lend_class(value)
        # A subclass of a plain type brings only its value, unless the challenge asks for that class.
        asked_for = cls.__name__ in self._expected_names or issubclass(cls, enum.Enum)
        return None if copyable and not (asked_for and self._is_own(cls)) else self.lend(value)

    def find_named(self, module: str, qualified_name: str, *bases: type) -> Any:
        return reduce(getattr, qualified_name.split("."), importlib.import_module(module))

    def _is_own(self, cls: type) -> bool:
        module = sys.modules.get(cls.__module__)
        return module is None or str(getattr(module, "__file__", "")).startswith(self._folder)

    def _call(self, function: Any, keywords: tuple[str, ...], *values: Any) -> Any:
        if self._constant and not isinstance(function, type):
            return ANSWERS[self._constant]()
        if not keywords:
            return function(*values)
        named = dict(zip(keywords, values[-len(keywords) :], strict=True))
        return function(*values[: -len(keywords)], **named)

    def _patch(self, key: int, module: str, qualified_name: str, name: str, *new: Any) -> None:
        try:
            target = (
                self.find_named(module, qualified_name) if qualified_name else importlib.import_module(module)
            )
        except ImportError:
            return
        self._patched[key] = (target, name, vars(target).get(name, _ABSENT))
        _assign(target, name, new[0] if new else _ABSENT)

    def _unpatch(self, key: int) -> None:
        if key in self._patched:
            _assign(*self._patched.pop(key))


def _assign(target: Any, name: str, value: Any) -> None:
    if value is not _ABSENT:
        setattr(target, name, value)
    elif name in vars(target):
        delattr(target, name)


def _get(target: Any, name: str) -> Any:
    if name == "__signature__" and callable(target):
        return inspect.signature(target)
    return getattr(target, name)


def serve(reader: IO[bytes], writer: IO[bytes], folder: str, offered: Offered) -> NoReturn:
    """Takes over this process until the judge hangs up."""
    try:
        chdir(folder)
        os.environ.update(HOME=folder, TMPDIR=folder, TEMP=folder, TMP=folder)
        if tempfile := sys.modules.get("tempfile"):
            vars(tempfile)["tempdir"] = folder
        sys.dont_write_bytecode = True
        sys.argv = [""]
        sys.path.insert(0, folder)
        offered.enter(folder)
        Server(Channel(reader, writer), folder).serve()
    except MemoryError:
        _exit(OUT_OF_MEMORY)
    finally:
        _exit(1)
