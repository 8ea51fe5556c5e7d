"""Frames on the channel: a header, a msgpack tree, then the bytes of large arrays."""

import struct
from collections.abc import Sequence
from typing import IO, Any, NoReturn

import msgpack
import numpy as np

MAX_TREE_BYTES = 32 << 20
MAX_BLOB_BYTES = 256 << 20
MAX_ITEMS = 5_000_000
MAX_DEPTH = 200
BIG_INT = 0

_HEADER = struct.Struct("<4sIII")
HEADER_BYTES = _HEADER.size
_MAGIC = b"\xc1GRD"
_BUSY = _HEADER.pack(b"\xc1BSY", 0, 0, 0)
_TRUSTED_TO_BE_SMALL = 512


class Garbled(Exception):
    """The other end broke the protocol."""


class TooBig(Exception):
    """A value is past a cap. The message names the cap."""


def too_many() -> TooBig:
    return TooBig(f"a value may hold at most {MAX_ITEMS:,} items")


def too_deep() -> TooBig:
    return TooBig(f"a value may be nested at most {MAX_DEPTH} deep")


def _check_size(tree_bytes: int, blob_bytes: int) -> None:
    if tree_bytes > MAX_TREE_BYTES or blob_bytes > MAX_BLOB_BYTES:
        raise TooBig(f"a value may take {MAX_TREE_BYTES >> 20} MB, and its arrays {MAX_BLOB_BYTES >> 20} MB")


def _big_int(number: int) -> tuple[int, tuple[bytes]]:
    return BIG_INT, (number.to_bytes(number.bit_length() // 8 + 1, "big", signed=True),)


def _no_extensions(code: int, data: bytes) -> NoReturn:
    raise Garbled


def unpack(data: bytes) -> Any:
    """Gives nested tuples of atoms, whatever the bytes are."""
    count = 0

    def counted(items: tuple[object, ...]) -> tuple[object, ...]:
        nonlocal count
        count += len(items)
        if count > 4 * MAX_ITEMS:
            raise too_many()
        return items

    try:
        large = len(data) > _TRUSTED_TO_BE_SMALL
        if large:
            # msgpack allocates whatever length an array claims. Skipping first proves the claims true.
            walker = msgpack.Unpacker(max_buffer_size=len(data))
            walker.feed(data)
            walker.skip()
        return msgpack.unpackb(
            data,
            use_list=False,
            unicode_errors="surrogatepass",
            list_hook=counted if len(data) > MAX_ITEMS else None,
            ext_hook=_no_extensions,
            max_array_len=min(len(data), MAX_ITEMS),
            max_map_len=0,
            max_ext_len=0,
        )
    except (ValueError, msgpack.UnpackException) as error:
        raise Garbled from error


def frame_size(header: bytes | bytearray) -> int:
    """The size of the frame that begins with this header, the header included."""
    size: int = HEADER_BYTES + sum(_HEADER.unpack(header)[2:])
    return size


def split_frame(frame: bytes) -> tuple[tuple[bytes, int], bytes, bytes]:
    """Gives its magic and turn, its packed tree, and the bytes of its large arrays."""
    magic, turn, tree_bytes, _ = _HEADER.unpack_from(frame)
    return (magic, turn), frame[HEADER_BYTES : HEADER_BYTES + tree_bytes], frame[HEADER_BYTES + tree_bytes :]


class Channel:
    """Reads and writes frames. The ends take turns, so one count numbers those of both directions."""

    def __init__(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        self._reader = reader
        self._writer = writer
        self._packer = msgpack.Packer(default=_big_int, unicode_errors="surrogatepass", buf_size=4096)
        self.turn = 0
        self.bytes_sent = 0
        self.last_size = 0
        self.waiting = False
        self.busy = False
        """Whether the other end has said that it is encoding a large message."""
        self.crossing_seconds = 0.0
        """The CPU time that this end has spent on messages, if it keeps count."""

    def send(self, tree: object) -> None:
        self.write(self.pack(tree, ())[0], ())

    def say_busy(self) -> None:
        self._writer.write(_BUSY)
        self._writer.flush()

    def pack(self, tree: object, blobs: Sequence[memoryview]) -> tuple[bytes, int]:
        """Gives the start of a frame and the size of what it carries."""
        body = self._packer.pack(tree)
        blob_bytes = sum(map(len, blobs))
        _check_size(len(body), blob_bytes)
        self.last_size = len(body) + blob_bytes
        return _HEADER.pack(_MAGIC, self.turn, len(body), blob_bytes) + body, self.last_size

    def write(self, start: bytes, blobs: Sequence[memoryview]) -> None:
        self.waiting = True
        self.turn += 1
        self.bytes_sent += self._writer.write(start)
        for blob in blobs:
            self.bytes_sent += self._writer.write(blob)
        self._writer.flush()

    def read(self) -> tuple[Any, bytes | memoryview]:
        """Gives the tree and the array bytes."""
        self.waiting = True
        try:
            while (header := self._exactly(_HEADER.size)) == _BUSY:
                self.busy = True
            magic, turn, tree_bytes, blob_bytes = _HEADER.unpack(header)
            if magic != _MAGIC or turn != self.turn:
                raise Garbled
            _check_size(tree_bytes, blob_bytes)
            body = self._exactly(tree_bytes)
            blobs = self._blobs(blob_bytes) if blob_bytes else b""
        finally:
            self.waiting = False
        self.turn += 1
        self.last_size = tree_bytes + blob_bytes
        return unpack(body), blobs

    def _blobs(self, size: int) -> memoryview:
        # numpy asks for huge pages, which makes this several times quicker than reading bytes.
        buffer = np.empty(size, np.uint8).data
        if self._reader.readinto(buffer) < size:  # type: ignore[attr-defined]
            raise EOFError
        return buffer.toreadonly()

    def _exactly(self, size: int) -> bytes:
        data = self._reader.read(size)
        if len(data) < size:
            raise EOFError
        return data
