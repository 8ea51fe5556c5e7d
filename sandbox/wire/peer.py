"""One end of the conversation. The ends take turns, and a request may be answered with a request."""

from collections.abc import Callable
from gc import disable, enable, isenabled
from threading import RLock
from typing import Any, ParamSpec, TypeVar

from sandbox.wire.codec import Decoder, Encoder
from sandbox.wire.frames import Channel, Garbled, TooBig
from sandbox.wire.handles import Handles
from sandbox.wire.kinds import Parts
from sandbox.wire.links import Link, Links

REQUEST, RETURNED, RAISED, TOO_BIG = range(4)
OUT_OF_MEMORY = 112
"""The student process's exit status when it has no memory left even to answer."""
P = ParamSpec("P")
T = TypeVar("T")


def _uncollected(method: Callable[P, T]) -> Callable[P, T]:
    """A large message makes many containers and no garbage, which the collector would walk many times."""

    def paused(*args: P.args, **keywords: P.kwargs) -> T:
        if not isenabled():
            return method(*args, **keywords)
        disable()
        try:
            return method(*args, **keywords)
        finally:
            enable()

    return paused


class Peer(Handles):
    """A message is (type, parts, changed values, kept links, ended links, released handles, events)."""

    def __init__(self, channel: Channel) -> None:
        super().__init__()
        self.channel = channel
        self.links = Links()
        self.turn_lock = RLock()

    def answer(self, request: Parts) -> tuple[int, Parts]:
        """Carries out the other end's request, and gives the type and parts of the reply."""
        raise NotImplementedError

    def outgoing_events(self) -> Parts:
        """Atoms that ride along with the next message."""
        raise NotImplementedError

    def handle_events(self, events: Parts) -> None:
        raise NotImplementedError

    def before_changes(self) -> None:
        """Called before the other end's changes are written into our values."""

    def exchange(self, request: Parts) -> tuple[int, Parts]:
        with self.turn_lock:
            self.send(REQUEST, request)
            while True:
                message_type, parts = self.receive()
                if message_type != REQUEST:
                    return message_type, parts
                self.send(*self.answer(parts))

    @_uncollected
    def send(self, message_type: int, parts: Parts, *, with_changes: bool = True) -> None:
        """Nothing is committed until the whole message is encoded, so a refusal leaves the ends in step."""
        links, answer = self.links, message_type != REQUEST
        events = self.outgoing_events()
        released = self.begin_message()
        changes = links.changes(answer=answer) if with_changes else []
        encoder = Encoder(links, self, answer=answer)
        changed = [(number, encoder.parts(contents)) for number, contents in changes]
        body = encoder.parts(parts)
        kept = links.kept() if answer else []
        ended = links.unwanted(outermost=links.depth == answer)
        start, size = self.channel.pack(
            (message_type, body, changed, kept, ended, released, events), encoder.blobs
        )
        for number, contents in changes:
            links.sent(number, contents)
        self.commit_message(released)
        self._settle(encoder.new, size, kept, ended, request=not answer, received=False)
        self.channel.write(start, encoder.blobs)

    def receive(self) -> tuple[int, Parts]:
        return self._decode(*self.channel.read())

    @_uncollected
    def _decode(self, tree: Any, blobs: bytes | memoryview) -> tuple[int, Parts]:
        size = self.channel.last_size
        try:
            message_type, body, changed, kept, ended, released, events = tree
            self.handle_events(events)
            decoder = Decoder(self.links, self, blobs)
            if changed:
                self.before_changes()
            for number, nodes in changed:
                self.links.apply(number, decoder.parts(nodes))
            parts = decoder.parts(body)
            self.forget(released)
            self._settle(decoder.new, size, kept, ended, request=message_type == REQUEST, received=True)
        except (TooBig, MemoryError):
            raise
        except Exception as error:
            raise Garbled from error
        return message_type, parts

    def _settle(
        self, new: list[Link], size: int, kept: list[int], ended: list[int], *, request: bool, received: bool
    ) -> None:
        if not request:
            self.links.end_call(kept)
        self.links.end(ended)
        self.links.add(new, size, request=request, received=received)
