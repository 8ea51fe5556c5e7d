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
from pathlib import Path
from typing import IO, Any, NoReturn

import numpy as np

from sandbox.student import loading
from sandbox.student.constants import ANSWERS
from sandbox.student.fingerprint import ABSENT, fingerprint
from sandbox.student.implementation import Implementation
from sandbox.student.notebook import Notebook
from sandbox.student.offered import OfferedPackages
from sandbox.student.outputs import outputs_of
from sandbox.student.own_modules import prefer_own_modules
from sandbox.student.script import run_script
from sandbox.student.streams import Streams
from sandbox.wire import exceptions
from sandbox.wire import requests as r
from sandbox.wire.codec import is_library_variant, is_plain_class, plain_value
from sandbox.wire.frames import Channel, TooBig
from sandbox.wire.handles import NAMED, OBJECT, has_name
from sandbox.wire.kinds import BY_TYPE, LIVE_VIEWS, Parts, is_bare_named_tuple
from sandbox.wire.peer import OUT_OF_MEMORY, RAISED, RETURNED, TOO_BIG, AnswerMessage, Peer
from sandbox.wire.proxies import call_special
from sandbox.wire.stack_dump import dump_on_signal

_ABSENT = object()
_SEEDERS: dict[str, Any] = {"random": random.seed, "numpy": np.random.seed}


class StudentServer(Peer):
    def __init__(self, channel: Channel, folder: str, offered: OfferedPackages) -> None:
        super().__init__(channel)
        self._offered = offered
        self._folder = folder
        self._streams = Streams(self.request)
        self._expected_names: set[str] = set()
        self._constant: str | None = None
        self._patched: dict[int, tuple[Any, str, Any]] = {}
        self._test_objects: dict[int, Any] = {}
        """The test's objects, kept for the whole case so that an `id` or a weak reference stays good."""
        self._private_attributes: dict[int, tuple[object, dict[str, Any]]] = {}

    def serve(self) -> NoReturn:
        self._streams.install()
        BY_TYPE.update(LIVE_VIEWS)
        self.turn_lock.acquire()
        while True:
            self.take_turn()

    def take_turn(self) -> None:
        """Answers one request. The caller holds `turn_lock`."""
        request = r.REQUESTS.parse(self.receive()[1])
        # While the submission runs, any of its threads may take a turn to call back.
        self.turn_lock.release()
        answer = self.answer(request)
        del request
        self.turn_lock.acquire()
        self.send(*answer)

    def attribute(self, target: Any, name: str) -> Any:
        private = self._private_attributes.get(id(target), (None, {}))[1]
        return private[name] if name in private else super().attribute(target, name)

    def request(self, request: r.Request) -> Any:
        if type(request) is r.Set and request.name.startswith("_"):
            # The test's private attributes are out of reach, but `node._seen = True` is the student's own.
            _, private = self._private_attributes.setdefault(id(request.target), (request.target, {}))
            private[request.name] = request.value
            return None
        message_type, parts = self.exchange(request)
        if message_type == RAISED:
            raise parts[0]
        return self.awaitable(parts[0])

    def answer(self, request: r.Request) -> AnswerMessage:
        try:
            return RETURNED, [self._perform(request)]
        except BaseException as error:
            return self._raised(error)

    def _perform(self, request: r.Request) -> Any:
        if type(request) is r.Call:
            target, keywords, values = request
            if self._constant and not isinstance(target, type):
                return ANSWERS[self._constant]()
            return request.perform() if keywords else target(*values)
        match request:
            case r.Get(target, name):
                return inspect.signature(target) if name == "__signature__" else getattr(target, name)
            case r.Special(target, "__exit__" | "__aexit__" as name, (cls, BaseException() as error, _)):
                return call_special(target, name, cls, error, _traceback_of(error))
            case r.Special(target, name, values):
                return call_special(target, name, *values)
            case r.Set(target, name, value):
                return setattr(target, name, value)
            case r.Delete(target, name):
                return delattr(target, name)
            case r.Dir(target):
                return dir(target)
            case r.Copy(target, deep):
                return copy.deepcopy(target) if deep else copy.copy(target)
            case r.Value(target):
                return plain_value(target)
            case r.Await():
                return request.perform()
            case r.Source(target):
                return inspect.getsourcelines(target)
            case r.Defined(module):
                return tuple(name for name in vars(module) if name[:2] != "__")
            case r.Reload(module):
                return importlib.reload(module)
            case r.Import(module):
                return importlib.import_module(module)
            case r.Compile(path):
                compile(Path(path).read_bytes(), path, "exec", dont_inherit=True)
            case r.BeginNotebook(module, path, before_each_cell):
                self._notebook = Notebook(self._offered, module, path, before_each_cell)
                return self._notebook.main
            case r.Fingerprint(module, name, of_data):
                return fingerprint(vars(module)[name], of_data=of_data) if name in vars(module) else ABSENT
            case r.RunCell(number, source):
                self._notebook.run_cell(
                    number, source, lambda line: line > 1 and self.request(r.ReachLine(line))
                )
            case r.ShowCell(number, source):
                return outputs_of(self._offered.shell, lambda: self._notebook.run_cell(number, source))
            case r.EndNotebook():
                return self._notebook.end()
            case r.RunScript():
                return run_script(request, self._offered)
            case r.Implement():
                Implementation(self.channel, request).serve()
            case r.Patch():
                return self._patch(request)
            case r.Unpatch(key) if key in self._patched:
                return _assign(*self._patched.pop(key))
            case r.CountThreads():
                return threading.active_count()
            case r.FindLateChanges():
                return self.links.find_late_changes()
        return None

    def send(self, message_type: int, parts: list[Any], *, with_changes: bool = True) -> None:
        try:
            super().send(message_type, parts)
        except TooBig as error:
            super().send(TOO_BIG, [str(error)], with_changes=False)
        except Exception as error:
            if message_type not in (RETURNED, RAISED):
                raise
            super().send(*self._raised(error), with_changes=False)

    def encoding_takes_long(self) -> None:
        self.channel.say_busy()

    def _raised(self, error: BaseException) -> AnswerMessage:
        lines = loading.own_lines(error, self._folder)
        # The frames would keep every local alive for as long as the judge holds the exception.
        error.__traceback__ = None
        return RAISED, [error, lines, loading.advice(error, self._folder)]

    def outgoing_events(self) -> list[r.Event]:
        return self._streams.take()

    def handle_event(self, event: r.Event) -> None:
        match event:
            case r.BeginCase(seed):
                self._streams.begin_case()
                self.links.begin_case()
                self._test_objects.clear()
                for seeder in () if seed is None else _SEEDERS.values():
                    seeder(seed)
            case r.Seed(library, seed):
                _SEEDERS[library](seed)
            case r.ChangeFolder(path):
                chdir(path)
            case r.SetVariable(name, None):
                os.environ.pop(name, None)
            case r.SetVariable(name, str(value)):
                os.environ[name] = value
            case r.SetLogLevel(logger, level):
                logging.getLogger(logger).setLevel(level)
            case r.SetRecursionLimit(limit):
                sys.setrecursionlimit(limit)
            case r.FilterWarnings(filters):
                self._streams.filter_warnings(filters)
            case r.ExpectClasses(names):
                self._expected_names.update(names)
            case r.AnswerWith(constant):
                self._constant = constant

    def describe(self, value: Any, copyable: bool) -> tuple[int, Parts] | None:
        cls: type = type(value)
        if described := super().describe(value, copyable):
            return described
        is_data = is_bare_named_tuple(cls) and cls.__name__ not in self._expected_names
        if issubclass(cls, BaseException):
            return self.export_exception(value, exceptions.split(value))
        if issubclass(cls, type):
            is_error = issubclass(value, BaseException)
            if (is_error or is_plain_class(value)) and not self._is_own(value) and has_name(value):
                # The judge may not have loaded the library that defines it.
                bases = [b for b in value.__bases__ if issubclass(b, Exception)] if is_error else []
                return NAMED, (value.__module__, value.__qualname__, *bases)
            return self.export_class(value)
        by_copy = copyable and (is_data or is_library_variant(cls)) and not issubclass(cls, enum.Enum)
        return None if by_copy else self.export(value)

    def rebuild(self, tag: int, parts: Parts) -> Any:
        value = super().rebuild(tag, parts)
        if tag == OBJECT:
            self._test_objects[id(value)] = value
        return value

    def find_named(self, module: str, qualified_name: str, *bases: type) -> Any:
        return reduce(getattr, qualified_name.split("."), importlib.import_module(module))

    def _is_own(self, cls: type) -> bool:
        module = sys.modules.get(cls.__module__)
        return module is None or str(getattr(module, "__file__", "")).startswith(self._folder)

    def _patch(self, patch: r.Patch) -> None:
        try:
            module = importlib.import_module(patch.module)
        except ImportError:
            return
        target = self.find_named(patch.module, patch.class_name) if patch.class_name else module
        self._patched[patch.key] = (target, patch.name, vars(target).get(patch.name, _ABSENT))
        _assign(target, patch.name, patch.new[0] if patch.new else _ABSENT)


def _assign(target: Any, name: str, value: Any) -> None:
    if value is not _ABSENT:
        setattr(target, name, value)
    elif name in vars(target):
        delattr(target, name)


def _traceback_of(error: BaseException) -> Any:
    """Gives the error a traceback in this process, since the test's frames stay in the judge."""
    try:
        raise error
    except BaseException:
        return error.__traceback__


def serve(reader: IO[bytes], writer: IO[bytes], folder: str, offered: OfferedPackages) -> NoReturn:
    """Takes over this process until the judge hangs up."""
    try:
        dump_on_signal(writer)
        loading.enter(folder, offered)
        prefer_own_modules(folder, lambda path: path.startswith(folder))
        StudentServer(Channel(reader, writer), folder, offered).serve()
    except MemoryError:
        _exit(OUT_OF_MEMORY)
    finally:
        _exit(1)
