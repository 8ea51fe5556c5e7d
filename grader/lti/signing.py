"""The tool's own key, and the two messages that it signs."""

import time
from secrets import token_urlsafe
from typing import Any

from joserfc import jwt
from joserfc.jwk import RSAKey

from grader.lti.claims import DEEP_LINKING, LTI, Launch
from grader.lti.platform import Platform


def new_key() -> str:
    """Makes a private key, as PEM."""
    return RSAKey.generate_key(2048).as_pem(private=True).decode()


class Signer:
    def __init__(self, pem: str) -> None:
        self._key = RSAKey.import_key(pem, {"alg": "RS256", "use": "sig"})
        self._key.ensure_kid()

    def public_keys(self) -> dict[str, Any]:
        return {"keys": [self._key.as_dict(private=False)]}

    def client_assertion(self, platform: Platform) -> str:
        """Buys an access token."""
        audience = platform.token_audience or platform.token_url
        return self._sign(platform, 300, {"sub": platform.client_id, "aud": audience, "jti": token_urlsafe()})

    def deep_link(
        self, platform: Platform, launch: Launch, url: str, challenge: str, title: str, points: float
    ) -> str:
        """Answers a Deep Linking launch with a link to one challenge, and a column for its grades."""
        link = {
            "type": "ltiResourceLink",
            "title": title,
            "url": url,
            "custom": {"challenge": challenge},
            "lineItem": {"label": title, "scoreMaximum": points, "resourceId": challenge},
        }
        claims: dict[str, Any] = {
            "aud": platform.issuer,
            "nonce": token_urlsafe(),
            f"{LTI}message_type": "LtiDeepLinkingResponse",
            f"{LTI}version": "1.3.0",
            f"{LTI}deployment_id": launch.deployment,
            f"{DEEP_LINKING}content_items": [link],
        }
        if launch.deep_linking and launch.deep_linking.data is not None:
            claims[f"{DEEP_LINKING}data"] = launch.deep_linking.data
        return self._sign(platform, 1800, claims)

    def _sign(self, platform: Platform, seconds: int, claims: dict[str, Any]) -> str:
        # A platform whose clock is behind ours refuses what seems to be issued in the future.
        issued = int(time.time()) - 5
        claims = {"iss": platform.client_id, "iat": issued, "exp": issued + seconds, **claims}
        return jwt.encode({"alg": "RS256", "kid": self._key.kid}, claims, self._key)
