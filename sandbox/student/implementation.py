"""Serves one of a challenge's implementations to a student's tests, which are in another process.

Here the code is trusted and the requests are not, so the tests get the rights that a submission has to a
test's objects: to call them, and to use their public attributes.
"""

import re
import sys
from types import ModuleType
from typing import Any, NoReturn

from sandbox.student.streams import Streams
from sandbox.wire import exceptions
from sandbox.wire import requests as r
from sandbox.wire.access import AccessPolicy
from sandbox.wire.codec import is_library_variant, is_plain_class
from sandbox.wire.frames import Channel
from sandbox.wire.handles import NAMED, has_name
from sandbox.wire.kinds import Parts, is_bare_named_tuple
from sandbox.wire.peer import RAISED, RETURNED, AnswerMessage, Peer
from sandbox.wire.tunnel import tunnelled

_FILE = "<implementation>"
_ADDRESS = re.compile(rb"(?<= at 0x)[0-9a-f]{12}\b")


def _without_addresses(message: bytearray) -> bytes:
    """Zeroes the addresses in reprs. They depend on the source, and so would tell implementations apart."""
    return _ADDRESS.sub(b"0" * 12, bytes(message))


class Implementation(Peer):
    def __init__(self, outer: Channel, request: r.Implement) -> None:
        """Imports the implementation. It is never in a file, and imports nothing from the tests' folder."""
        super().__init__(tunnelled(outer, _without_addresses))
        self._policy = AccessPolicy(_FILE)
        self._streams = Streams(self.request)
        self._names = request.names
        sys.path.pop(0)
        module = sys.modules[request.module] = ModuleType(request.module)
        module.__file__ = _FILE
        self._streams.install()
        try:
            exec(compile(request.source, _FILE, "exec", dont_inherit=True), vars(module))
            self._offered = tuple((name, getattr(module, name)) for name in request.names)
        except BaseException as error:
            outer.send(f"{type(error).__name__}: {exceptions.text_of(error)}")
            raise
        self._streams.take()

    def serve(self) -> NoReturn:
        while True:
            self.send(*self.answer(r.REQUESTS.parse(self.receive()[1])))

    def request(self, request: r.Request) -> Any:
        message_type, parts = self.exchange(request)
        if message_type == RAISED:
            raise parts[0]
        return self.awaitable(parts[0])

    def answer(self, request: r.Request) -> AnswerMessage:
        try:
            return RETURNED, [self._perform(request)]
        except BaseException as error:
            return RAISED, [error.with_traceback(None)]

    def _perform(self, request: r.Request) -> Any:
        match request:
            case r.Import():
                return self._offered
            case r.Special(target, "__hash__") if callable(target) or hash(target) == object.__hash__(target):
                # Such a hash comes from an address too.
                return 0
        return self._policy.serve(request, lambda why: None)

    def outgoing_events(self) -> list[r.Event]:
        return self._streams.take()

    def handle_event(self, event: r.Event) -> None:
        if type(event) is r.BeginCase:
            self._streams.begin_case()
            self.links.begin_case()

    def describe(self, value: Any, copyable: bool) -> tuple[int, Parts] | None:
        cls: Any = type(value)
        if described := super().describe(value, copyable):
            return described
        if issubclass(cls, BaseException):
            return self.export_exception(value, exceptions.split(value))
        if issubclass(cls, type):
            is_known = issubclass(value, BaseException) or is_plain_class(value)
            if is_known and has_name(value) and not self._policy.is_challenge_module(value.__module__):
                return NAMED, (value.__module__, value.__qualname__)
            return self.export_class(value)
        is_data = is_library_variant(cls) or (is_bare_named_tuple(cls) and cls.__name__ not in self._names)
        return None if copyable and is_data else self.export(value)

    def find_named(self, module: str, qualified_name: str, *bases: type) -> Any:
        """Looks up a class that the tests name, if it is harmless: with `eval`, a test could read us."""
        cls = getattr(sys.modules.get(module), qualified_name, None)
        if isinstance(cls, type) and (is_plain_class(cls) or issubclass(cls, BaseException)):
            return cls
        return type(qualified_name, (Exception,), {})
