"""Typed messages, and their framing between our own processes. docs/protocol.md describes them all."""

from collections.abc import Sequence
from types import UnionType
from typing import IO, Any, Generic, TypeVar, get_args, get_origin, get_type_hints, is_typeddict

import msgpack

M = TypeVar("M", bound=tuple[Any, ...])


class MessageTypes(Generic[M]):
    """A union of named tuples. A message travels as its type's number, followed by its fields."""

    def __init__(self, union: Any) -> None:
        self._types: tuple[Any, ...] = get_args(union)
        self._numbers = {cls: number for number, cls in enumerate(self._types)}
        self._checks = [
            [
                (at, classes)
                for at, classes in enumerate(map(_classes, get_type_hints(cls).values()))
                if classes
            ]
            for cls in self._types
        ]

    def flatten(self, message: M) -> list[Any]:
        return [self._numbers[type(message)], *message]

    def parse(self, parts: Sequence[Any]) -> M:
        """Raises TypeError or IndexError unless each field is exactly of its annotated class."""
        if type(number := parts[0]) is not int or len(parts) - 1 != len(self._types[number]._fields):
            raise TypeError("not a message")
        message: M = tuple.__new__(self._types[number], parts[1:])
        for at, classes in self._checks[number]:
            if type(message[at]) not in classes:
                raise TypeError(f"a field of {type(message).__name__} has the wrong type")
        return message

    def pack(self, message: M) -> bytes:
        return pack(self.flatten(message))

    def send(self, stream: IO[bytes], message: M) -> None:
        send(stream, self.flatten(message))

    def receive(self, stream: IO[bytes]) -> M:
        return self.parse(receive(stream))


def _classes(hint: Any) -> set[type]:
    if isinstance(hint, UnionType):
        return {cls for member in get_args(hint) for cls in _classes(member)}
    return set() if hint is Any else {dict if is_typeddict(hint) else get_origin(hint) or hint}


def pack(message: object) -> bytes:
    body: bytes = msgpack.packb(message, unicode_errors="backslashreplace")
    return len(body).to_bytes(4, "big") + body


def send(stream: IO[bytes], message: object) -> None:
    stream.write(pack(message))
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    return unpack(receive_packed(stream))


def unpack(packed: bytes) -> Any:
    return msgpack.unpackb(memoryview(packed)[4:])


def receive_packed(stream: IO[bytes]) -> bytes:
    header = stream.read(4)
    size = int.from_bytes(header, "big")
    if len(header) < 4 or len(body := stream.read(size)) < size:
        raise EOFError
    return header + body
