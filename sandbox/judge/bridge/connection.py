"""The judge's end of the wire: sends requests to the submission, and serves the requests that it makes."""

import bdb
import codecs
import logging
import os
import sys
import types
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from time import monotonic, thread_time
from typing import Any, NoReturn

from sandbox.judge.bridge import guards, standins
from sandbox.judge.bridge.call_log import CallLog, ForcedFailure
from sandbox.judge.bridge.process_state import ProcessState
from sandbox.judge.limits.faults import GARBLED, PRINTED_TOO_MUCH, Fault, Halt, too_much
from sandbox.judge.limits.process import Process
from sandbox.protocol import OUTPUT_MB
from sandbox.wire import exceptions
from sandbox.wire import requests as r
from sandbox.wire.access import AccessPolicy
from sandbox.wire.codec import ATOMS, is_plain_class
from sandbox.wire.frames import Garbled, TooBig
from sandbox.wire.handles import EXCEPTION, NAMED, REPLACED, YOURS, has_name
from sandbox.wire.kinds import Parts, is_bare_named_tuple, typed
from sandbox.wire.peer import RAISED, REQUEST, RETURNED, TOO_BIG, AnswerMessage, Peer
from sandbox.wire.proxies import remote_ref

_STALE = Fault("error", "The test used an object from before your code was started again.")
_FRAMEWORKS = ("unittest", "_pytest", "pytest", "pluggy", "hypothesis", "sandbox")
_ASKED_BY_THE_JUDGE = frozenset(
    [r.Import, r.RunCell, r.Fingerprint, r.Defined, r.CountThreads, r.FindLateChanges, r.Patch, r.Unpatch]
)
_MAX_ORIGINS = 16
_LARGE_BYTES = 16 << 10
_Decoder = codecs.getincrementaldecoder("utf-8")


class Connection(Peer):
    def __init__(
        self, process: Process, policy: AccessPolicy, work_folder: str, variables: dict[str, str]
    ) -> None:
        super().__init__(process.channel)
        self.process = process
        self.record = CallLog()
        self.events: list[r.Event] = []
        self.streams: Any = sys
        """Whose `stdout`, `stderr` and `stdin` serve the submission."""
        self.output_limit: float = OUTPUT_MB << 20
        self.inspect: Callable[[Any], None] = lambda value: None
        """Called with each numpy value or path that is accepted."""
        self.gave_path = False
        """Whether the submission has sent a `Path`, through which a test can look at its files."""
        self.before_request: Callable[[r.Request], None] | None = None
        self._policy = policy
        self._work_folder = work_folder
        self._state = ProcessState(work_folder, variables)
        self._asking: r.Request | None = None
        self._last_heard = monotonic()
        self._crossing_since = 0.0
        self._decoders = {name: _Decoder("replace") for name in ("stdout", "stderr")}

    @classmethod
    def outside_tests(cls, process: Process, policy: AccessPolicy, work_folder: Path) -> "Connection":
        """A connection from a judge that runs no test, and so passes on none of its own state."""
        connection = cls(process, policy, str(work_folder), dict(os.environ))
        connection._state.changes()
        return connection

    # Asking

    def request(self, request: r.Request) -> Any:
        if self.process.stopped:
            if isinstance(request, r.Set | r.Delete | r.Unpatch):
                # Undoing a patch must go through, or the judge's half of it would stay.
                return None
            self.process.halt(_STALE)
        if self.before_request:
            self.before_request(request)
        if type(request) is r.Call and str in map(type, request.values):
            moved = (self._in_work_folder(value) if type(value) is str else value for value in request.values)
            request = r.Call(request.target, request.keywords, tuple(moved))
        record, outer = self.record, self._asking
        record.begin(request)
        record.touched |= type(request) not in _ASKED_BY_THE_JUDGE
        if self.links.observer:
            self._observe(request)
        self._asking = request
        try:
            message_type, parts = self.exchange(request)
            if message_type == RETURNED:
                (result,) = parts
            elif message_type == TOO_BIG:
                raise TooBig(*typed(parts, str))
            else:
                error, lines, advice = typed(parts, BaseException, tuple, str)
                record.raised(request, error, lines, advice)
        except (EOFError, OSError):
            self.process.halt(None)
        except TooBig as cap:
            self.process.halt(
                too_much("its answer was too large or too deeply nested")._replace(detail=str(cap))
            )
        except MemoryError:
            self.process.halt(too_much("its answer was too large"))
        except (Garbled, TypeError, ValueError, IndexError):
            self.process.halt(GARBLED)
        finally:
            self._asking = outer
        if message_type != RETURNED:
            raise error
        record.returned(request, result)
        record.received_bytes += self.channel.last_size
        return result if type(result) in ATOMS else self.awaitable(result)

    def _observe(self, request: r.Request) -> None:
        """Notes, in the reference's run, what a plan needs."""
        plain = (r.Call, r.RunScript, r.CountThreads, r.FindLateChanges)
        if not isinstance(request, plain) and not (type(request) is r.Get and _is_module(request.target)):
            self.record.only_plain_values = False
        # The test may have made files that will be gone before the watch next looks.
        watch = self.process.watch
        if monotonic() - self._last_heard > max(0.001, watch.disk_check_seconds / 4):
            watch.check_disk()

    def special(self, target: Any, name: str, args: tuple[Any, ...]) -> Any:
        args = tuple(map(standins.resolved, args))
        if name in ("__exit__", "__aexit__"):
            args = (*args[:2], None)
        return guards.apply_special(self.request, self.record, target, name, args)

    def attribute(self, target: Any, name: str) -> Any:
        return guards.read_attribute(self.request, self.record, target, name)

    def cannot_cross(self, why: str) -> NoReturn:
        self.record.declined(why)
        self.record.force_failure(ForcedFailure("The test used something that cannot reach your code."))
        raise Halt(why)

    # Sending and receiving

    def send(self, message_type: int, parts: list[Any], *, with_changes: bool = True) -> None:
        # Waiting for the reply takes no CPU time, so the clock can run until that has been read.
        self._crossing_since = thread_time()
        try:
            super().send(message_type, parts, with_changes=with_changes)
        except OSError:
            raise
        except Exception as error:
            # What a callback gives back is as large as the submission made it.
            if message_type != REQUEST and isinstance(error, TooBig | MemoryError):
                raise
            self.record.declined(f"A value could not be sent: {error!r}")
            self.process.halt(Fault("error", "The test used something that cannot reach your code."))
        if self.channel.last_size > _LARGE_BYTES:
            # The process is about to spend as long on reading it.
            self._count_crossing()

    def receive(self) -> tuple[int, Parts]:
        try:
            return super().receive()
        finally:
            self._count_crossing()
            self.channel.busy = False
            if self.links.observer:
                self._last_heard = monotonic()

    def _count_crossing(self) -> None:
        since, self._crossing_since = self._crossing_since, thread_time()
        self.channel.crossing_seconds += self._crossing_since - since

    def describe(self, value: Any, copyable: bool) -> tuple[int, Parts] | None:
        cls: type = type(value)
        if described := super().describe(value, copyable):
            if value is not getattr(self._asking, "target", None):
                self.record.only_plain_values = False
            return described
        if standins.is_stand_in(value):
            return REPLACED, (standins.remote(value),)
        if (
            copyable
            and (is_bare_named_tuple(cls) or not self._policy.is_helper_class(cls))
            and not remote_ref(value)
        ):
            moved = self._in_work_folder(value) if isinstance(value, Path) else value
            return None if moved is value else (REPLACED, (moved,))
        self.record.only_plain_values = False
        if issubclass(cls, BaseException):
            args = tuple(arg if type(arg) in ATOMS else repr(arg) for arg in value.args)
            # Its class's constructor does not run there, so what that would have set goes along.
            public = tuple((name, item) for name, item in vars(value).items() if name[0] != "_")
            return self.export_exception(value, (exceptions.text_of(value), args, public, None))
        if remote_ref(value) is not None:
            self.process.halt(_STALE)
        if callable(value) and has_name(value) and self._is_library(value.__module__):
            return NAMED, (value.__module__, value.__qualname__)
        self.record.exported_object = True
        return self.export_class(value) if issubclass(cls, type) else self.export(value)

    def rebuild(self, tag: int, parts: Parts) -> Any:
        value = super().rebuild(tag, parts)
        asking, ref = self._asking, remote_ref(value)
        if ref and tag != EXCEPTION and asking:
            if len(ref.origins) < _MAX_ORIGINS:
                ref.origins |= (origins := guards.origins(asking))
                if self.record.permissions.observing:
                    self.record.permissions.allows(*(f"object from {origin}" for origin in origins))
            if type(asking) is not r.Get:
                self.record.only_plain_values = False
                if tag != YOURS and not isinstance(value, type):
                    self.record.object_given = self.record.object_given or type(value).__name__
        return value

    def screen(self, value: Any) -> None:
        self.gave_path |= isinstance(value, Path)
        if refusal := self.record.permissions.refusal(value):
            # The process goes too, or the value could reach a later case through something shared.
            self.process.halt(Fault("error", refusal))
        self.inspect(value)

    def _in_work_folder(self, path: str | Path) -> str | Path:
        """Redirects a path in the judge's data/, which the submission cannot read, to the work folder."""
        own = f"{self._policy.folder}{os.sep}data"
        if not str(path).startswith(own):
            return path
        return type(path)(f"{self._work_folder}{os.sep}data{str(path).removeprefix(own)}")

    def _is_library(self, module: str) -> bool:
        return module.partition(".")[0] not in _FRAMEWORKS and not self._policy.is_challenge_module(module)

    def find_named(self, module: str, qualified_name: str, *bases: type) -> Any:
        """Looks up a class that the submission names, if it is harmless to call and to raise."""
        holder = sys.modules.get(module)
        cls = vars(holder).get(qualified_name) if type(holder) is types.ModuleType else None
        if isinstance(cls, type) and remote_ref(cls) is None and self._is_library(module):
            ordinary = issubclass(cls, Exception) and not issubclass(cls, bdb.BdbQuit)
            if is_plain_class(cls) or cls is SystemExit:
                return cls
            if ordinary and all(self._is_library(base.__module__) for base in cls.__mro__):
                return cls
        ordinary_bases: tuple[type, ...] = tuple(base for base in bases if issubclass(base, Exception))
        return _plain_error(qualified_name[:200], ordinary_bases)

    # Serving

    def answer(self, request: r.Request) -> AnswerMessage:
        try:
            return RETURNED, [self._serve(request)]
        except Halt:
            raise
        except BaseException as error:
            return RAISED, [error]

    def _serve(self, request: r.Request) -> Any:
        if type(request) is r.Flush:
            return None
        if type(request) is r.ReachLine:
            self.record.line_reached = request.line
            return None
        if type(request) is r.ReadInput:
            stdin = self.streams.stdin
            return stdin.readline(request.size) if request.by_line else stdin.read(request.size)
        return self._policy.serve(request, self.record.declined)

    def before_changes(self) -> None:
        self.record.arguments_will_change()

    def outgoing_events(self) -> list[r.Event]:
        events, self.events = self.events, []
        return events + self._state.changes()

    def handle_event(self, event: r.Event) -> None:
        match event:
            case r.Printed(stream, data):
                self.record.output_bytes += len(data)
                if self.record.output_bytes > self.output_limit:
                    self.process.halt(PRINTED_TOO_MUCH)
                text = self._decoders[stream].decode(data)
                self.record.printed(text)
                with suppress(ValueError):
                    getattr(self.streams, stream).write(text)
            case r.Warned(module, name, builtin, message):
                category = self.proxy_class_named(module, name) or self.find_named(
                    module, name, self.find_named("builtins", builtin)
                )
                warning: Any = exceptions.rebuild(category, message, (message,), (), None)
                try:
                    warnings.warn_explicit(warning, type(warning), "the submission", 0)
                except Warning as promoted:
                    self.record.force_failure(
                        ForcedFailure(f"Your code gave a warning that this test forbids: {promoted!r}")
                    )
            # With no handler, logging would print what the submission has printed already.
            case r.Logged(logger, level, message) if logging.getLogger(logger).hasHandlers():
                logging.getLogger(logger).log(level, "%s", message)


@lru_cache(maxsize=256)
def _plain_error(name: str, bases: tuple[type, ...]) -> type:
    return type(name, bases or (Exception,), {"__module__": "submission"})


def _is_module(handle: object) -> bool:
    return type(handle).__name__ == "module"
