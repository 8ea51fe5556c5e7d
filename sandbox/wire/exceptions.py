"""Exceptions cross by copy, with their class, arguments and public attributes."""

from contextlib import suppress
from typing import Any

from sandbox.wire.kinds import Parts, typed
from sandbox.wire.mirrors import Mirror

_MAX_TEXT = 100_000


def text_of(error: BaseException) -> str:
    try:
        return str.__str__(str(error))[:_MAX_TEXT]
    except Exception:
        return "<this exception cannot be printed>"


def split(error: BaseException) -> Parts:
    args = error.args
    if isinstance(error, OSError) and error.filename is not None and len(args) == 2:
        args = (*args, error.filename)
    public = tuple((name, value) for name, value in vars(error).items() if name[0] != "_")
    cause = error.__cause__
    # One level is enough for a test to ask what was wrapped, and cannot be a cycle.
    return text_of(error), args, public, cause if cause is not None and cause.__cause__ is None else None


def rebuild(cls: Any, text: str, args: tuple[Any, ...], public: Parts, cause: Any) -> BaseException:
    typed([cls, text, args, cause], type, str, tuple, (BaseException, type(None)))
    builtin: Any = next(
        base
        for base in cls.__mro__
        if type(base) is not Mirror and base.__module__ == "builtins" and issubclass(base, BaseException)
    )
    # No constructor runs but the built-in one, which sets fields such as errno and code.
    error: BaseException = builtin.__new__(cls, *args)
    with suppress(TypeError, ValueError):
        builtin.__init__(error, *args)
    if not issubclass(builtin, OSError):
        error.args = args
    vars(error).update(
        (name, value) for name, value in public if name[0] != "_" and not hasattr(builtin, name)
    )
    if type(cls) is Mirror:
        vars(error)["_grader_text"] = text
    error.__cause__ = cause
    return error
