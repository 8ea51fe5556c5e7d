"""Begins a login, and verifies the launch that answers it."""

import hmac
import time
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass, field
from secrets import token_urlsafe
from typing import Any
from urllib.parse import urlencode

from joserfc import jwt
from joserfc.errors import InvalidKeyIdError, JoseError
from joserfc.jwk import KeySet, RSAKey
from joserfc.jws import JWSRegistry
from pydantic import ValidationError

from grader.lti.calls import CallFailed, call, extended, first_fault
from grader.lti.claims import Claims, Launch
from grader.lti.platform import Platform

LOGIN_SECONDS = 600
_MOST_LOGINS = 10_000
_KEYS_SECONDS = 600
_EXPIRY_LEEWAY_SECONDS = 5
_CLOCK_AHEAD_SECONDS = 120
_RS256 = JWSRegistry(algorithms=["RS256"], strict_check_header=False)


class BadLaunch(Exception):
    pass


@dataclass(frozen=True)
class Login:
    platform: Platform
    asked: Mapping[str, str]
    """The platform's parameters."""
    state: str = field(default_factory=lambda: token_urlsafe(24))
    nonce: str = field(default_factory=lambda: token_urlsafe(24))
    cookie: str = field(default_factory=lambda: token_urlsafe(24))
    """Unlike the state, it is in no address, so only the browser that began the login has it."""
    began: float = field(default_factory=time.monotonic)

    def is_from(self, cookie: str) -> bool:
        return hmac.compare_digest(cookie.encode(errors="replace"), self.cookie.encode())

    def auth_url(self, redirect_uri: str) -> str:
        query = {
            "scope": "openid",
            "response_type": "id_token",
            "response_mode": "form_post",
            "prompt": "none",
            "client_id": self.platform.client_id,
            "redirect_uri": redirect_uri,
            "state": self.state,
            "nonce": self.nonce,
            **{name: self.asked[name] for name in ("login_hint", "lti_message_hint") if name in self.asked},
        }
        return extended(self.platform.auth_url, query=urlencode(query))


class Logins:
    """Keeps the logins under way. In memory, as anyone may begin one: a restart costs a second click."""

    def __init__(self) -> None:
        self._by_state: OrderedDict[str, Login] = OrderedDict()

    def begin(self, platform: Platform, asked: Mapping[str, str]) -> Login:
        login = Login(platform, asked)
        self._by_state[login.state] = login
        if len(self._by_state) > _MOST_LOGINS:
            self._by_state.popitem(last=False)
        return login

    def find(self, state: str) -> Login | None:
        login = self._by_state.get(state)
        return login if login and time.monotonic() - login.began < LOGIN_SECONDS else None

    def finish(self, login: Login) -> bool:
        """Ends a login. True only the first time, which makes its nonce good for one launch."""
        return self._by_state.pop(login.state, None) is not None


class _Keys(Claims):
    keys: list[Any]


class Verifier:
    """Keeps each platform's public keys for a while."""

    def __init__(self) -> None:
        self._keys: dict[str, tuple[float, KeySet]] = {}

    def verify(self, platform: Platform, id_token: str, nonce: str) -> Launch:
        """Raises BadLaunch, or CallFailed if the platform's keys cannot be had."""
        try:
            launch = Launch.model_validate(self._decode(platform, id_token))
        except ValidationError as error:
            raise BadLaunch(f"it lacks something that is needed ({first_fault(error)})") from None
        except (JoseError, ValueError, TypeError, RecursionError):
            raise BadLaunch("it is not signed with the LMS's key, by RS256") from None
        now, client = time.time(), platform.client_id
        audience = [launch.aud] if isinstance(launch.aud, str) else launch.aud
        party = launch.azp or (audience[0] if len(audience) == 1 else None)
        checks = {
            "it is from another issuer": launch.iss == platform.issuer,
            "it is for another tool": client in audience and party == client,
            "it is from an unknown deployment": platform.has_deployment(launch.deployment),
            "it has expired": now < launch.exp + _EXPIRY_LEEWAY_SECONDS,
            "it is dated in the future": max(launch.iat, launch.nbf) < now + _CLOCK_AHEAD_SECONDS,
            "it answers another login": launch.nonce == nonce,
        }
        for fault, passed in checks.items():
            if not passed:
                raise BadLaunch(fault)
        return launch

    def _decode(self, platform: Platform, id_token: str) -> dict[str, Any]:
        fetched, keys = self._keys.get(platform.jwks_url, (0, None))
        if keys and time.monotonic() - fetched < _KEYS_SECONDS:
            try:
                return jwt.decode(id_token, keys, registry=_RS256).claims
            except InvalidKeyIdError:
                pass  # The platform may have a new key.
        keys = _fetch_keys(platform)
        self._keys[platform.jwks_url] = time.monotonic(), keys
        return jwt.decode(id_token, keys, registry=_RS256).claims


def _fetch_keys(platform: Platform) -> KeySet:
    listed = call(platform.origins, "GET", platform.jwks_url).read(_Keys).keys
    try:
        return KeySet([RSAKey.import_key(key) for key in listed if key["kty"] == "RSA"])
    except (JoseError, ValueError, TypeError, KeyError):
        raise CallFailed("The LMS's public keys cannot be read.") from None
