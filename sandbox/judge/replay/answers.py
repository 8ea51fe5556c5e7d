"""Reduces a frame from the student process to the part that a passing exact case depends on.

Two right solutions differ in what they print, the lines that they raise from, and their other names. Only a
part that has exactly the expected shape is left out, so a frame that a judge would refuse never passes for
one that it took.
"""

from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple

import msgpack

from sandbox.judge.bridge.call_log import read_lines
from sandbox.wire.codec import TUPLE
from sandbox.wire.frames import Garbled, TooBig, split_frame, unpack
from sandbox.wire.handles import EXCEPTION, NAMED
from sandbox.wire.identity import INTERNED, SAME_ATOM
from sandbox.wire.kinds import typed
from sandbox.wire.links import is_small
from sandbox.wire.peer import RAISED, RETURNED
from sandbox.wire.requests import EVENTS, Printed

_MOST_LINES = 20
_MOST_CACHED_BYTES = 1000
_MOST_NAMES, _LONGEST_NAME = 2000, 200


class ReducedAnswer(NamedTuple):
    digest: bytes
    names: list[str]
    """The module's names, if this answers `Defined`."""


def reduce_answer(frame: bytes, *, lists_names: bool, keep_error_text: bool) -> ReducedAnswer | None:
    """The frame's digest, or None for a frame that is left to a judge."""
    return (_reduce_again if len(frame) <= _MOST_CACHED_BYTES else _reduce)(
        frame, lists_names, keep_error_text
    )


def _reduce(frame: bytes, lists_names: bool, keep_error_text: bool) -> ReducedAnswer | None:
    magic_and_turn, packed, blobs = split_frame(frame)
    names: list[str] = []
    try:
        tree: Any = unpack(packed) if packed else ()
        if tuple not in map(type, tree):
            # One of the two short frames, which hold no message.
            return None if lists_names else ReducedAnswer(sha256(frame).digest(), names)
        message_type, body, count, *links, events = tree
        if events:
            events = tuple(event for event in events if not _is_printing(event))
        if message_type == RAISED:
            body = _without_traceback(body, keep_error_text)
        if lists_names:
            names, body = _names(message_type, body), ()
        small = is_small(0, len(packed) + len(blobs))
        reduced = (magic_and_turn, small, message_type, body, count, links, events, blobs)
        return ReducedAnswer(sha256(msgpack.packb(reduced, unicode_errors="surrogatepass")).digest(), names)
    except (Garbled, TooBig, TypeError, ValueError, LookupError, RecursionError):
        return None


_reduce_again = lru_cache(maxsize=2000)(_reduce)


def _is_printing(parts: Any) -> bool:
    event = EVENTS.parse(parts)
    if type(event) is not Printed or event.stream not in ("stdout", "stderr"):
        return False
    # Half a character would be finished in a later case, so this raises.
    event.data.decode()
    return True


def _without_traceback(body: Any, keep_error_text: bool) -> Any:
    error, lines, advice = body
    lines, _ = typed([_value(lines), _value(advice)], tuple, str)
    if len(lines) > _MOST_LINES:
        raise ValueError("too many lines")
    read_lines(lines)
    match error:
        case (tag, (number, (class_tag, (module, *_)) as cls, text, args, *rest)) if (
            not keep_error_text and (tag, class_tag) == (EXCEPTION, NAMED) and _value(module) == "builtins"
        ):
            if type(_value(text)) is str and _is_one_text(args):
                return "without its text", number, cls, rest
    return "whole", error


def _is_one_text(args: Any) -> bool:
    with suppress(TypeError, ValueError, LookupError):
        return [*map(type, typed([_value(args)], tuple)[0])] == [str]
    return False


def _names(message_type: int, body: Any) -> list[str]:
    (names,) = typed([*map(_value, body)], tuple)
    typed(names, *[str] * len(names))
    if message_type != RETURNED or len(names) > _MOST_NAMES:
        raise ValueError("not a module's names")
    return [name[:_LONGEST_NAME] for name in names]


def _value(node: Any) -> Any:
    """Decodes atoms and tuples. The wire's decoder would intern text, which a lasting process would keep."""
    if type(node) is not tuple:
        return node
    tag, parts = typed(node, int, tuple)
    if tag == TUPLE:
        return tuple(map(_value, parts))
    return typed(parts, {INTERNED: (str,), SAME_ATOM: (int, str)}[tag])[0]
