"""A student's connection to a course server, and where `grader login` keeps it."""

import io
import json
import os
import re
import tempfile
import time
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote, urlsplit

from platformdirs import user_config_path

from grader.errors import InputError
from grader.formats.escaping import one_line

if TYPE_CHECKING:
    from requests import PreparedRequest, Response

_PAUSES = (0.5, 2)
"""Between tries. Repeating a request is safe: an identical resubmission costs no attempt."""
_TIMEOUTS = (10, 90)


class Unavailable(InputError):
    """The server cannot be reached, or failed."""


class RequestRefused(InputError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Session:
    url: str
    token: str = field(repr=False)

    @classmethod
    def of(cls, address: str, token: str) -> Self:
        if not re.fullmatch(r"[\w-]+", token.strip(), re.ASCII):
            raise InputError("That is not a token. Copy it from your invitation: it has no spaces.")
        return cls(server_url(address), token.strip())

    def handout(self, name: str) -> dict[str, bytes] | None:
        """Downloads a hand-out's files. None if the server has no open challenge of that name."""
        try:
            response = self.request("GET", "challenges", name, "handout")
            with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
                return {path.partition("/")[2]: archive.read(path) for path in archive.namelist()}
        except zipfile.BadZipFile:
            raise self.not_a_server() from None
        except RequestRefused as refusal:
            if refusal.status == 404:
                return None
            raise

    def request(self, method: str, *path: str, **options: Any) -> "Response":
        for pause in _PAUSES:
            try:
                return self._request_once(method, path, options)
            except Unavailable:
                time.sleep(pause)
        return self._request_once(method, path, options)

    def not_a_server(self) -> InputError:
        return InputError(f"{self.url} does not answer like a course server. Check the address.")

    def save(self) -> Path:
        path = _saved_at()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # A temporary file is readable by its owner alone from the start.
            with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False, encoding="utf-8") as file:
                json.dump({"url": self.url, "token": self.token}, file)
            Path(file.name).replace(path)
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from None
        return path

    def _request_once(self, method: str, path: tuple[str, ...], options: dict[str, Any]) -> "Response":
        import requests

        url = f"{self.url}/api/v1/" + "/".join(quote(part, safe="") for part in path)
        try:
            response = requests.request(
                method, url, auth=self._prepare, timeout=_TIMEOUTS, allow_redirects=False, **options
            )
        except requests.exceptions.SSLError:
            raise InputError(f"No trusted HTTPS connection to {self.url} can be made.") from None
        except requests.RequestException:
            raise Unavailable(f"{self.url} cannot be reached. Check the address and your network.") from None
        if response.status_code >= 500:
            raise Unavailable(f"The server at {self.url} failed (HTTP {response.status_code}).")
        if response.is_redirect:
            target = one_line(response.headers["location"]).partition("/api/v1/")[0]
            raise InputError(f"{self.url} has moved to {target}. If you trust that address, sign in there.")
        if not response.ok:
            raise self._refusal(response)
        return response

    def _refusal(self, response: "Response") -> InputError:
        try:
            return RequestRefused(response.status_code, one_line(response.json()["message"]))
        except (ValueError, KeyError, TypeError):
            if response.status_code == 413:  # From a proxy with a lower limit.
                return RequestRefused(413, "The upload is larger than the server takes.")
            return self.not_a_server()

    def _prepare(self, request: "PreparedRequest") -> "PreparedRequest":
        # Given as a plain header, the token would lose to an entry in ~/.netrc.
        request.headers["Authorization"] = f"Bearer {self.token}"
        if isinstance(request.body, bytes):
            # A stream is sent in pieces. Bytes would all have to be sent within the time allowed to connect.
            request.body = io.BytesIO(request.body)
        return request


def current_session() -> Session | None:
    """The session from GRADER_URL and GRADER_TOKEN, else the one that `grader login` saved."""
    url, token = os.environ.get("GRADER_URL"), os.environ.get("GRADER_TOKEN")
    if url and token:
        return Session.of(url, token)
    saved = _saved_session()
    # A saved token goes only to the server that it was saved for.
    if url and (saved is None or saved.url != server_url(url)):
        raise InputError("GRADER_URL is set, but GRADER_TOKEN is not. Set it, or run `grader login URL`.")
    if token and saved is None:
        raise InputError("GRADER_TOKEN is set, but GRADER_URL is not. Set it to the course server's address.")
    return Session.of(saved.url, token) if saved and token else saved


def server_url(address: str) -> str:
    """The server's root, from any address on it, such as a personal link."""
    try:
        parts = urlsplit(address.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username:
            return f"{parts.scheme}://{parts.netloc}"
    except ValueError:
        pass
    raise InputError("Give the course server's address in full, starting with https:// or http://.")


def _saved_at() -> Path:
    return user_config_path("challenge-grader") / "login.json"


def _saved_session() -> Session | None:
    try:
        saved = json.loads(_saved_at().read_bytes())
        return Session.of(saved["url"], saved["token"])
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{_saved_at()} cannot be read. Run `grader login URL` again.") from None
