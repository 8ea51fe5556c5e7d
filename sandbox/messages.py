"""Length-prefixed messages between our own, trusted processes."""

from typing import IO, Any

import msgpack


def pack(message: object) -> bytes:
    body: bytes = msgpack.packb(message, unicode_errors="backslashreplace")
    return len(body).to_bytes(4, "big") + body


def send(stream: IO[bytes], message: object) -> None:
    stream.write(pack(message))
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    return msgpack.unpackb(memoryview(receive_packed(stream))[4:])


def receive_packed(stream: IO[bytes]) -> bytes:
    header = stream.read(4)
    size = int.from_bytes(header, "big")
    if len(header) < 4 or len(body := stream.read(size)) < size:
        raise EOFError
    return header + body
