"""The settings of one platform, which is LTI's word for an LMS, and the addresses that belong to it."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from grader.challenge.config import Settings

# Narrower than a URL may be, so that no parser can see another host in it, and a header can hold it.
_ORIGIN = re.compile(r"(https?)://([a-z0-9._-]+|\[[0-9a-f:]+\])(:\d{1,5})?(?=[/?#]|\Z)", re.I | re.ASCII)
_LOOPBACK = re.compile(r"localhost|127(\.\d{1,3}){3}|\[::1\]")


def origin_of(url: str) -> str | None:
    """The scheme, host and port. None unless it is HTTPS, or HTTP on loopback."""
    if not url.isprintable() or not (match := _ORIGIN.match(url)):
        return None
    scheme, host, port = (part.lower() for part in match.groups(""))
    if scheme == "http" and not _LOOPBACK.fullmatch(host):
        return None
    return f"{scheme}://{host}{'' if port == (':443' if scheme == 'https' else ':80') else port}"


def _secure(url: str) -> str:
    if not origin_of(url):
        raise ValueError("give an address that starts with https://; http:// is for loopback alone")
    return url


Address = Annotated[str, AfterValidator(_secure)]


class Platform(Settings):
    issuer: Address
    client_id: str = Field(min_length=1)
    deployment_ids: Annotated[list[str], Field(min_length=1)] | None
    """None only after a dynamic registration that named none. An instructor then connects each."""
    auth_url: Address
    token_url: Address
    jwks_url: Address
    token_audience: str | None = None
    """Where the platform wants another than `token_url`."""
    other_urls: list[Address] = Field(default_factory=list)
    """Further hosts of the platform's pages and services."""
    context_ids: list[str] | None = None
    """The only LMS courses to serve. If empty, those that an instructor connects; if None, a launch may."""

    @property
    def key(self) -> tuple[str, str]:
        return self.issuer, self.client_id

    @property
    def origins(self) -> set[str]:
        """All that may frame our pages, and all that we call."""
        urls = [self.issuer, self.auth_url, self.token_url, self.jwks_url, *self.other_urls]
        return set(filter(None, map(origin_of, urls)))

    def has_deployment(self, id: str) -> bool:
        return self.deployment_ids is None or id in self.deployment_ids

    def allows_context(self, id: str) -> bool:
        return not self.context_ids or id in self.context_ids
