"""The report as JSON, in ASCII, so that it is safe to print anywhere and reads back unchanged."""

import json
import re
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from grader.report import AnyReport

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_NOT_PLAIN = re.compile(r"[^\x00-\x7e]+")


def render(report: AnyReport) -> str:
    try:
        return _printable(report.model_dump_json(indent=2))
    except PydanticSerializationError:  # A lone surrogate, which the faster encoder refuses.
        return dumps(report.model_dump())


def compact(data: object, exclude: Any = None) -> bytes:
    """JSON to store or compare, of data that may hold models. Unlike `render`, it loses nothing."""
    try:
        return to_json(data, exclude=exclude)
    except PydanticSerializationError:
        return json.dumps(data, default=lambda model: model.model_dump(exclude=exclude)).encode()


def dumps(data: object) -> str:
    text = json.dumps(data, indent=2, ensure_ascii=False)
    # Strict parsers refuse half a pair even when it is escaped, so spell it out as text.
    return _printable(_SURROGATE.sub(lambda found: f"\\\\u{ord(found[0]):04x}", text))


def _printable(text: str) -> str:
    if not text.isascii() or "\x7f" in text:
        text = _NOT_PLAIN.sub(lambda found: json.dumps(found[0])[1:-1], text)
    return text.replace("##[", "##\\u005b") + "\n"
