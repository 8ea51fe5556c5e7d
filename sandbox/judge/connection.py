"""The judge's end of the wire: what the submission is trusted with, and believed about."""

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
from operator import contains
from os import getcwd
from pathlib import Path
from typing import Any, NoReturn

from sandbox.judge import standins
from sandbox.judge.faults import GARBLED, CannotCross, Fault, Halt, too_much
from sandbox.judge.lending import OPERATIONS, Lender
from sandbox.judge.record import Record
from sandbox.protocol import OUTPUT_MB, Suite
from sandbox.wire import exceptions
from sandbox.wire.codec import is_plain_class
from sandbox.wire.frames import Channel, Garbled, TooBig
from sandbox.wire.handles import NAMED, REPLACED, has_name
from sandbox.wire.kinds import Parts, typed
from sandbox.wire.mirrors import OPERATORS, call_special, has_value, special_method, ticket_of
from sandbox.wire.peer import RAISED, REQUEST, RETURNED, TOO_BIG, Peer

# `result.equals(expected)` is a comparison too, and an object could say yes to anything.
_COMPARING_METHODS = frozenset(
    """equals identical compare eq ne lt le gt ge isin between sub subtract startswith endswith issubset
    issuperset isdisjoint difference symmetric_difference""".split()  # noqa: SIM905
)
# Any other double-underscore name stays here: numpy would take `__array_interface__` for an address.
_DESCRIPTIVE = frozenset(
    f"__{name}__"
    for name in """name qualname doc module annotations signature wrapped defaults kwdefaults code dict all
    slots members version self func match_args dataclass_fields dataclass_params abstractmethods""".split()  # noqa: SIM905
)
_STALE = Fault("error", "The test used an object from before your code was started again.")
_FRAMEWORKS = ("unittest", "_pytest", "pytest", "pluggy", "hypothesis", "sandbox")
_environment: dict[Any, Any] = vars(os.environ)["_data"]
_Decoder = codecs.getincrementaldecoder("utf-8")


class Connection(Peer):
    """`halt` latches a fault and raises; given None, it finds out why the process has gone."""

    def __init__(
        self,
        channel: Channel,
        suite: Suite,
        lender: Lender,
        work_folder: str,
        halt: Callable[[Fault | None], NoReturn],
    ) -> None:
        super().__init__(channel)
        self.record = Record()
        self.events: list[tuple[Any, ...]] = []
        self.closed = False
        self.streams: Any = sys
        """Whose `stdout`, `stderr` and `stdin` serve the submission."""
        self.output_limit: float = OUTPUT_MB << 20
        self._methods = set(suite["surface"]["methods"])
        self._lender = lender
        self._work_folder = work_folder
        self._halt = halt
        self._cwd = getcwd()
        self._environment = _environment.copy()
        self._variables = dict(os.environ)
        self._decoders = {name: _Decoder("replace") for name in ("stdout", "stderr")}

    def request(self, *request: Any) -> Any:
        if self.closed:
            if request[0] in ("set", "delete", "unpatch"):
                # Undoing a patch must go through, or the judge's half of it would stay.
                return None
            self._halt(_STALE)
        if request[0] == "call" and str in map(type, request[3:]):
            request = tuple(self._in_work_folder(part) if type(part) is str else part for part in request)
        record = self.record
        record.begin(request)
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
            self._halt(None)
        except TooBig as cap:
            self._halt(too_much("its answer was too large or too deeply nested")._replace(detail=str(cap)))
        except MemoryError:
            self._halt(too_much("its answer was too large"))
        except (Garbled, TypeError, ValueError):
            self._halt(GARBLED)
        if message_type != RETURNED:
            raise error
        record.returned(request, result)
        record.received_bytes += self.channel.last_size
        return _awaitable(self, result) if _is_coroutine(result) else result

    def send(self, message_type: int, parts: Parts, *, with_changes: bool = True) -> None:
        try:
            super().send(message_type, parts, with_changes=with_changes)
        except OSError:
            raise
        except Exception as error:
            # What a callback gives back is as large as the submission made it.
            if message_type != REQUEST and isinstance(error, TooBig | MemoryError):
                raise
            self.cannot_cross(str(error) if isinstance(error, CannotCross) else repr(error))

    def cannot_cross(self, why: str) -> NoReturn:
        self.record.author_error = why
        self._halt(Fault("error", "The test used something that cannot reach your code."))

    def special(self, target: Any, name: str, args: tuple[Any, ...]) -> Any:
        args = tuple(map(standins.resolved, args))
        if name in ("__exit__", "__aexit__"):
            args = (*args[:2], None)
        if name not in OPERATORS or all(map(ticket_of, args)):
            return super().special(target, name, args)
        if name in self._methods and name not in ("__eq__", "__ne__"):
            return super().special(target, name, args)
        if not isinstance(target, type) and has_value(target):
            value = self.request("value", target)
            if ticket_of(value) is None and special_method(type(value), name):
                return call_special(value, name, *args)
        if name == "__contains__":
            return contains(iter(target), *args)
        return NotImplemented

    def attribute(self, target: Any, name: str) -> Any:
        if name[:2] == "__" == name[-2:] and name not in _DESCRIPTIVE:
            raise AttributeError(name)
        if name in _COMPARING_METHODS and name not in self._methods:
            if not isinstance(target, type) and has_value(target):
                value = self.request("value", target)
                if ticket_of(value) is None:
                    return getattr(value, name)
            raise AttributeError(f"{type(target).__name__!r} is not a kind of value that has {name!r}")
        return super().attribute(target, name)

    def describe(self, value: Any, copyable: bool) -> tuple[int, Parts] | None:
        cls = type(value)
        if cls in standins.STAND_INS:
            return REPLACED, (standins.remote(value),)
        if described := super().describe(value, copyable):
            return described
        if ticket_of(value) is not None and not issubclass(cls, BaseException):
            self._halt(_STALE)
        if issubclass(cls, BaseException):
            args = tuple(a if type(a) in (str, int, float, bytes, bool) else repr(a) for a in value.args)
            return self.lend_exception(value, (exceptions.text_of(value), args, (), None))
        if callable(value) and has_name(value) and self._is_library(value.__module__):
            return NAMED, (value.__module__, value.__qualname__)
        if issubclass(cls, type):
            return self.lend_class(value)
        if copyable:
            moved = self._in_work_folder(value) if isinstance(value, Path) else value
            return None if moved is value else (REPLACED, (moved,))
        if self._lender.rights(value) is None:
            raise CannotCross(
                f"A {cls.__module__}.{cls.__qualname__} cannot be passed to the submission. "
                "Pass plain data, a function, a mock, or an instance of a class that the challenge defines."
            )
        return self.lend(value)

    def _in_work_folder(self, path: str | Path) -> str | Path:
        """`Path(__file__).parent / "data"` names the judge's copy, which the submission cannot read."""
        own = f"{self._lender.folder}{os.sep}data"
        if not str(path).startswith(own):
            return path
        return type(path)(f"{self._work_folder}{os.sep}data{str(path).removeprefix(own)}")

    def _is_library(self, module: str) -> bool:
        return module.partition(".")[0] not in _FRAMEWORKS and not self._lender.is_challenges(module)

    def find_named(self, module: str, qualified_name: str, *bases: type) -> Any:
        """Gives only classes that are harmless to call and to raise."""
        holder = sys.modules.get(module)
        cls = vars(holder).get(qualified_name) if type(holder) is types.ModuleType else None
        if isinstance(cls, type) and ticket_of(cls) is None and self._is_library(module):
            ordinary = issubclass(cls, Exception) and not issubclass(cls, bdb.BdbQuit)
            if is_plain_class(cls) or cls is SystemExit:
                return cls
            if ordinary and all(self._is_library(base.__module__) for base in cls.__mro__):
                return cls
        ordinary_bases: tuple[type, ...] = tuple(base for base in bases if issubclass(base, Exception))
        return _plain_error(qualified_name[:200], ordinary_bases)

    def answer(self, request: Parts) -> tuple[int, Parts]:
        try:
            return RETURNED, (self._serve(*request),)
        except Halt:
            raise
        except BaseException as error:
            return RAISED, (error,)

    def _serve(self, operation: str, *args: Any) -> Any:
        typed([operation], str)
        if operation == "flush":
            return None
        if operation == "stdin":
            by_line, size = typed(args, bool, (int, type(None)))
            stdin = self.streams.stdin
            return stdin.readline(size) if by_line else stdin.read(size)
        target, *args_after = args
        if not self._lender.allows(operation, target, *args_after[:1]):
            if operation == "special" and args_after[0] in ("__repr__", "__str__", "__format__"):
                return f"<{type(target).__name__} from the test>"
            refusal = AttributeError if operation in ("get", "set", "delete") else TypeError
            raise refusal(f"a {type(target).__name__} from the test does not offer that")
        if operation == "call":
            keywords, *values = args_after
            split = len(values) - len(keywords)
            return target(*values[:split], **dict(zip(keywords, values[split:], strict=True)))
        return OPERATIONS[operation](target, *args_after)

    def before_changes(self) -> None:
        self.record.arguments_will_change()

    def outgoing_events(self) -> Parts:
        if (cwd := getcwd()) != self._cwd:
            self._cwd = cwd
            self.events.append(("chdir", cwd if cwd.startswith(self._work_folder) else self._work_folder))
        if _environment != self._environment:
            self._share_environment()
        events, self.events = self.events, []
        return events

    def _share_environment(self) -> None:
        self._environment = _environment.copy()
        before, now = self._variables, dict(os.environ)
        self._variables = now
        self.events += [("unsetenv", name) for name in before.keys() - now.keys()]
        self.events += [("setenv", *item) for item in now.items() - before.items()]

    def handle_events(self, events: Parts) -> None:
        for name, *values in events:
            if name == "warning":
                self._warn(*typed(values, str, str, str, str))
            elif name == "log":
                logger, level, message = typed(values, str, int, str)
                # With no handler, logging would print what the submission has printed already.
                if logging.getLogger(logger).hasHandlers():
                    logging.getLogger(logger).log(level, "%s", message)
            else:
                self.record.output_bytes += len(values[0])
                if self.record.output_bytes > self.output_limit:
                    self._halt(too_much(f"it may print {OUTPUT_MB} MB in one case"))
                text = self._decoders[name].decode(*typed(values, bytes))
                self.record.printed(text)
                with suppress(ValueError):
                    getattr(self.streams, name).write(text)

    def _warn(self, module: str, name: str, builtin: str, message: str) -> None:
        category = self.find_named(module, name, self.find_named("builtins", builtin))
        try:
            warnings.warn_explicit(message, category, "the submission", 0)
        except Warning as promoted:
            self.record.refuse(f"Your code gave a warning that this test forbids: {promoted!r}")


@lru_cache(maxsize=256)
def _plain_error(name: str, bases: tuple[type, ...]) -> type:
    return type(name, bases or (Exception,), {"__module__": "submission"})


def _is_coroutine(value: object) -> bool:
    return type(value).__name__ in ("coroutine", "async_generator_asend") and ticket_of(value) is not None


async def _awaitable(connection: Connection, coroutine: object) -> Any:
    return connection.request("await", coroutine)
