"""Claims standard input and output for the protocol, so that a stray print cannot corrupt it."""

import os
from typing import IO


def take_stdio() -> tuple[IO[bytes], IO[bytes]]:
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    os.close(nowhere)
    return reader, writer
