"""Rewrites the syntax of Python 3.12 to 3.15 as 3.11 has it, for reading and never for running.

Every name stays on its line and in its scope, except in type parameters, which count as annotations.
"""

import keyword
import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from grader.submission.tokens import Token, read_tokens

_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")
_STRING_PARTS = {"start": '""(', "open": "(", "close": "),", "end": ")"}
_NAMED_CHARACTER = re.compile(r"\\N\{[\w -]*\}")
_END = Token("newline", "")


@lru_cache(maxsize=8)  # The choice of file, the imports and `forbid` each ask for it.
def as_older_python(source: str) -> str:
    statement: list[Token] = []
    texts = []
    for token in [*read_tokens(source), _END]:
        if token.kind != "comment":
            statement.append(token)
        if token.kind == "newline":
            texts.append(_Statement(statement).rewritten())
            statement = []
    return "".join(texts)


class _Statement:
    """One logical line. `_tokens` leaves out the spaces, and `_texts` is what each token becomes."""

    def __init__(self, tokens: list[Token]) -> None:
        self._tokens: list[Token] = []
        spaces: list[list[str]] = [[]]
        for token in tokens:
            if token.kind == "space":
                spaces[-1].append(token.text)
            else:
                self._tokens.append(token)
                spaces.append([])
        self._spaces = ["".join(texts) for texts in spaces]
        self._texts = [token.text for token in self._tokens]

    def rewritten(self) -> str:
        by_word: dict[str, Callable[[int], None]] = {
            "def": self._type_parameters,
            "class": self._type_parameters,
            "type": self._type_alias,
            "lazy": self._lazy_import,
            "except": self._bare_exceptions,
        }
        for at, token in enumerate(self._tokens):
            if not self._texts[at]:
                continue
            if token.kind == "name" and token.text in by_word:
                by_word[token.text](at)
            elif token.kind in ("string", "text", *_STRING_PARTS):
                self._string_part(at)
        self._unpacking_comprehensions()
        return "".join(space + text for space, text in zip(self._spaces, self._texts, strict=False))

    def _string_part(self, at: int) -> None:
        """f"a{x!r}b" "c" becomes ""((x),) + "c"."""
        kind, text = self._tokens[at]
        if kind == "text":
            self._texts[at] = "\n" * text.count("\n")
        elif kind == "string":
            # The host may not know a character that a later Unicode names.
            self._texts[at] = _NAMED_CHARACTER.sub(r"\\x20", text)
        elif text:
            self._texts[at] = _STRING_PARTS[kind]
        if kind == "close" and self._token(at - 1).text == "=":
            self._texts[at - 1] = ""
        elif kind in ("string", "start") and self._token(at - 1).kind == "end":
            self._texts[at] = "+" + self._texts[at]

    def _type_parameters(self, at: int) -> None:
        """def f[T](x) becomes def f(x)."""
        if self._token(at + 2).text != "[":
            return
        for inner, depth in self._depths(at + 2):
            self._spaces[inner] = "\\\n" * self._spaces[inner].count("\n")
            self._spaces[inner] += "\\\n" * self._texts[inner].count("\n")
            self._texts[inner] = ""
            if depth == 0:
                break

    def _type_alias(self, at: int) -> None:
        """type A[T] = B becomes A = B."""
        name = self._token(at + 1)
        is_named = name.kind == "name" and not keyword.iskeyword(name.text)
        if self._starts_statement(at) and is_named and self._token(at + 2).text in ("=", "["):
            self._type_parameters(at)
            self._drop_word(at)

    def _lazy_import(self, at: int) -> None:
        if self._starts_statement(at) and self._token(at + 1).text in ("import", "from"):
            self._drop_word(at)

    def _bare_exceptions(self, at: int) -> None:
        """except A, B: becomes except (A, B):, which like it cannot hold `as`."""
        first = at + 1 + (self._token(at + 1).text == "*")
        has_comma = False
        for inner, depth in self._depths(first) if at == 0 else ():
            has_comma |= depth == 0 and self._tokens[inner] == ("operator", ",")
            if depth == 0 and self._tokens[inner] == ("operator", ":"):
                if has_comma:
                    self._spaces[first] += "("
                    self._spaces[inner] += ")"
                break

    def _unpacking_comprehensions(self) -> None:
        """[*x for x in xs] becomes [x for x in xs]."""
        brackets = []
        for at, (kind, text) in enumerate(self._tokens):
            if kind == "operator" and text in _OPENING:
                brackets.append(at)
            elif kind == "operator" and text in _CLOSING and brackets:
                brackets.pop()
            elif (kind, text) == ("name", "for") and brackets:
                star = brackets[-1] + 1
                if self._tokens[star].text in ("*", "**"):
                    self._texts[star] = ""

    def _depths(self, start: int) -> Iterator[tuple[int, int]]:
        """Each position from `start` to the line's end, with how many brackets are open after it."""
        depth = 0
        for at in range(start, len(self._tokens) - 1):
            kind, text = self._tokens[at]
            if kind == "operator":
                depth += (text in _OPENING) - (text in _CLOSING)
            yield at, depth

    def _starts_statement(self, at: int) -> bool:
        return at == 0 or self._tokens[at - 1].text in (";", ":")

    def _drop_word(self, at: int) -> None:
        self._texts[at] = ""
        self._spaces[at + 1] = self._spaces[at + 1].lstrip(" \t\f")

    def _token(self, at: int) -> Token:
        return self._tokens[at] if 0 <= at < len(self._tokens) else _END
