"""Dynamic registration: the tool and a platform exchange their settings."""

from collections.abc import Collection
from urllib.parse import urlsplit

from pydantic import Field

from grader.lti.calls import call, check_address
from grader.lti.claims import Claims, Id
from grader.lti.platform import Platform
from grader.lti.services import COLUMNS_SCOPE, ROSTER_SCOPE, SCORE_SCOPE

_TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"


class _Offer(Claims):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    registration_endpoint: str
    authorization_server: Id | None = None


class _Deployed(Claims):
    deployment_id: Id | None = None


class _Registered(Claims):
    client_id: Id
    tool: _Deployed = Field(default=_Deployed(), validation_alias=_TOOL)


def register(origins: Collection[str], configuration_url: str, token: str, root: str, name: str) -> Platform:
    """Registers this server, at `root`, with the LMS at the instructor's `origins`. Raises CallFailed."""
    offer = call(origins, "GET", configuration_url, token).read(_Offer)
    for url in (offer.issuer, offer.authorization_endpoint, offer.token_endpoint, offer.jwks_uri):
        check_address(origins, url)
    launch = f"{root}/lti/launch"
    ours = {
        "application_type": "web",
        "response_types": ["id_token"],
        "grant_types": ["implicit", "client_credentials"],
        "initiate_login_uri": f"{root}/lti/login",
        "redirect_uris": [launch],
        "client_name": name,
        "jwks_uri": f"{root}/lti/jwks",
        "token_endpoint_auth_method": "private_key_jwt",
        "scope": f"{SCORE_SCOPE} {COLUMNS_SCOPE} {ROSTER_SCOPE}",
        _TOOL: {
            "domain": urlsplit(root).netloc,
            "target_link_uri": launch,
            "claims": ["iss", "sub", "name", "email"],
            "messages": [
                {"type": "LtiResourceLinkRequest", "target_link_uri": launch},
                {
                    "type": "LtiDeepLinkingRequest",
                    "target_link_uri": launch,
                    "placements": ["ContentArea", "assignment_selection"],
                },
            ],
        },
    }
    registered = call(origins, "POST", offer.registration_endpoint, token, json=ours).read(_Registered)
    deployment = registered.tool.deployment_id
    return Platform(
        issuer=offer.issuer,
        client_id=registered.client_id,
        deployment_ids=[deployment] if deployment else None,
        auth_url=offer.authorization_endpoint,
        token_url=offer.token_endpoint,
        jwks_url=offer.jwks_uri,
        token_audience=offer.authorization_server,
        other_urls=sorted(origins),
        # The tool is now offered to every teacher there, so a launch proves nothing about whose course it is.
        context_ids=[],
    )
