"""Makes every request to a platform: to its own addresses only, and never following a redirect."""

from collections.abc import Collection
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit, urlunsplit

import requests
from pydantic import TypeAdapter, ValidationError

from grader.lti.platform import origin_of

T = TypeVar("T")
_TIMEOUTS = (5, 30)
_MOST_BYTES = 32 << 20


class CallFailed(Exception):
    def __init__(self, message: str, status: int | None = None, *, lasting: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.lasting = lasting
        """Whether the same request would fail again until someone changes something."""


class LmsResponse(NamedTuple):
    body: bytes
    next_page: str | None

    def read(self, shape: type[T]) -> T:
        try:
            return TypeAdapter(shape).validate_json(self.body)
        except ValidationError as error:
            raise CallFailed(f"The LMS's answer cannot be used: {first_fault(error)}.") from None


def call(origins: Collection[str], method: str, url: str, token: str = "", **options: Any) -> LmsResponse:
    check_address(origins, url)

    def authorize(request: requests.PreparedRequest) -> requests.PreparedRequest:
        # Given as a plain header, the token would lose to an entry in ~/.netrc.
        request.headers.update({"Authorization": f"Bearer {token}"} if token else {})
        return request

    body, origin = b"", origin_of(url)
    try:
        with requests.request(
            method, url, auth=authorize, timeout=_TIMEOUTS, allow_redirects=False, stream=True, **options
        ) as response:
            for piece in response.iter_content(1 << 20):
                if len(body := body + piece) > _MOST_BYTES:
                    raise CallFailed(f"The answer of {origin} is too long.", lasting=True)
    except requests.exceptions.SSLError:
        raise CallFailed(f"No trusted HTTPS connection to {origin} can be made.") from None
    except (requests.RequestException, ValueError):
        raise CallFailed(f"{origin} cannot be reached.") from None
    if (status := response.status_code) >= 300:
        is_page = "html" in response.headers.get("content-type", "")
        said = "" if is_page else body[:1000].decode(errors="replace")
        # Canvas throttles with a 403.
        passing = status in (401, 408, 409, 425, 429) or "rate limit" in said.lower()
        # Moodle explains in the status line, and Canvas in the body.
        message = f"{origin} answered {status}: {plain(f'{response.reason} {said}')}"
        raise CallFailed(message, status, lasting=400 <= status < 500 and not passing)
    return LmsResponse(body, response.links.get("next", {}).get("url"))


def check_address(origins: Collection[str], url: str) -> None:
    if origin_of(url) not in origins:
        known = ", ".join(sorted(origins))
        raise CallFailed(f"{plain(url)} is not at one of the LMS's known addresses: {known}.", lasting=True)


def extended(url: str, path: str = "", query: str = "") -> str:
    """Extends a platform's address, and keeps any query that it has."""
    parts = urlsplit(url)
    path = parts.path.rstrip("/") + path if path else parts.path
    return urlunsplit(parts._replace(path=path, query="&".join(filter(None, [parts.query, query]))))


def plain(text: str) -> str:
    """A platform's text as one short line, fit for a log or a database."""
    return " ".join("".join(c if c.isprintable() else " " for c in text[:1000]).split())[:200]


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    return plain(": ".join([*map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ")]))
