"""One end of a connection. The ends take turns, and a request may be answered with a request."""

from collections.abc import Callable
from gc import disable, enable, isenabled
from threading import RLock
from typing import Any, ParamSpec, TypeVar

from sandbox.wire.codec import Decoder, Encoder
from sandbox.wire.frames import Channel, Garbled, TooBig
from sandbox.wire.handles import Handles
from sandbox.wire.kinds import Parts
from sandbox.wire.links import Link, Links, is_small, still_held
from sandbox.wire.requests import EVENTS, REQUESTS, Event, Request

REQUEST, RETURNED, RAISED, TOO_BIG = range(4)
OUT_OF_MEMORY = 112
"""The student process's exit status when it has no memory left even to answer."""
AnswerMessage = tuple[int, list[Any]]
"""One of the three message types that answer a request, and its parts. Sending it empties the list."""
P = ParamSpec("P")
T = TypeVar("T")


def _without_gc(method: Callable[P, T]) -> Callable[P, T]:
    """Pauses the garbage collector, which would walk a large message's many containers many times."""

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
    def __init__(self, channel: Channel) -> None:
        super().__init__()
        self.channel = channel
        self.links = Links()
        self.turn_lock = RLock()

    def answer(self, request: Request) -> AnswerMessage:
        """Performs the other end's request."""
        raise NotImplementedError

    def outgoing_events(self) -> list[Event]:
        raise NotImplementedError

    def handle_event(self, event: Event) -> None:
        raise NotImplementedError

    def before_changes(self) -> None:
        """Called before the other end's changes are written into our values."""

    def encoding_takes_long(self) -> None:
        """Called when a message turns out to be large."""

    def exchange(self, request: Request) -> tuple[int, Parts]:
        with self.turn_lock:
            self.send(REQUEST, REQUESTS.flatten(request))
            while True:
                message_type, parts = self.receive()
                if message_type != REQUEST:
                    return message_type, parts
                self.send(*self.answer(REQUESTS.parse(parts)))

    @_without_gc
    def send(self, message_type: int, parts: list[Any], *, with_changes: bool = True) -> None:
        first, new, size = self._send(message_type, parts, with_changes)
        if message_type != REQUEST and new and not is_small(len(new), size):
            # Only once the answer is gone can we see which of its values this end still holds.
            parts.clear()
            for link in new:
                # A large array's parts are a view of it, which would count as a holder.
                link.before = None
            held = still_held(first, new)
            self.links.keep(first, new, held)
            self.channel.send(held)

    def _send(self, message_type: int, parts: Parts, with_changes: bool) -> tuple[int, list[Link], int]:
        """Encodes and writes a message. State changes after encoding, so a failure keeps the ends in step."""
        links, answer = self.links, message_type != REQUEST
        events = list(map(EVENTS.flatten, self.outgoing_events()))
        released = self.begin_message()
        changes = links.changes(answer=answer) if with_changes else []
        encoder = Encoder(links, self, answer=answer)
        changed = changes and [(number, encoder.parts(contents)) for number, contents in changes]
        body = encoder.parts(parts)
        held = links.held_arguments() if answer else []
        ended = links.unheld()
        start, size = self.channel.pack(
            (message_type, body, len(encoder.new), changed, held, ended, released, events), encoder.blobs
        )
        for number, contents in changes:
            links.sent(number, contents)
        self.commit_message(released)
        first = self._update_links(encoder.new, size, held, ended, request=not answer, received=False)
        self.channel.write(start, encoder.blobs)
        return first, encoder.new, size

    def receive(self) -> tuple[int, Parts]:
        return self._decode(*self.channel.read())

    @_without_gc
    def _decode(self, tree: Any, blobs: bytes | memoryview) -> tuple[int, Parts]:
        size = self.channel.last_size
        try:
            message_type, body, count, changed, held, ended, released, events = tree
            large_answer = message_type != REQUEST and count and not is_small(count, size)
            still_there = self.channel.read()[0] if large_answer else ()
            self.channel.last_size = size
            for event in events:
                self.handle_event(EVENTS.parse(event))
            decoder = Decoder(self.links, self, blobs)
            if changed:
                self.before_changes()
            for number, nodes in changed:
                self.links.apply(number, decoder.parts(nodes))
            parts = decoder.parts(body)
            self.forget(released)
            first = self._update_links(
                decoder.new, size, held, ended, request=message_type == REQUEST, received=True
            )
            if still_there:
                self.links.keep(first, decoder.new, still_there)
        except (TooBig, MemoryError, EOFError):
            raise
        except Exception as error:
            raise Garbled from error
        return message_type, parts

    def _update_links(
        self, new: list[Link], size: int, held: Parts, ended: Parts, *, request: bool, received: bool
    ) -> int:
        links = self.links
        if ended:
            links.end(ended)
        if not request:
            links.end_call(held)
        return links.add(new, size, request=request, received=received)
