"""A platform's roster and grade services."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from pydantic import Field

from grader.lti.calls import CallFailed, LmsResponse, call, extended
from grader.lti.claims import Claims, ClassMember, Url, Words
from grader.lti.platform import Platform
from grader.lti.signing import Signer

SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
COLUMNS_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/lineitem.readonly"
ROSTER_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
_MOST_PAGES = 1000


class Score(NamedTuple):
    points: float
    maximum: float
    submitted: float | None


class LineItem(Claims):
    """A column of the gradebook."""

    url: Url = Field(alias="id")
    challenge: Words = Field(default="", alias="resourceId")


class _Roster(Claims):
    members: list[ClassMember]


class _Token(Claims):
    access_token: str = Field(pattern=r"^[!-~]+$")
    expires_in: float = 3600


class Services:
    """Keeps the access tokens. Each method raises CallFailed."""

    def __init__(self, signer: Signer) -> None:
        self._signer = signer
        self._tokens: dict[tuple[str, ...], tuple[float, str]] = {}

    def members(self, platform: Platform, url: str) -> list[ClassMember]:
        pages = self._pages(platform, ROSTER_SCOPE, url, "lti-nrps.v2.membershipcontainer")
        return [member for page in pages for member in page.read(_Roster).members]

    def line_items(self, platform: Platform, url: str) -> list[LineItem]:
        pages = self._pages(platform, COLUMNS_SCOPE, url, "lis.v2.lineitemcontainer")
        return [item for page in pages for item in page.read(list[LineItem])]

    def send_score(self, platform: Platform, line_item: str, user: str, score: Score, stamp: float) -> None:
        """Always with points and as fully graded: anything else erases the grade in Moodle."""
        message: dict[str, Any] = {
            "userId": user,
            "scoreGiven": score.points,
            "scoreMaximum": score.maximum,
            "activityProgress": "Completed",
            "gradingProgress": "FullyGraded",
            "timestamp": _iso(stamp),
        }
        if score.submitted:
            # Without it, Canvas shows a grade that is sent after the deadline as late work.
            message["submission"] = {"submittedAt": _iso(score.submitted)}
        url, headers = extended(line_item, "/scores"), {"Content-Type": _media_type("lis.v1.score")}
        self._call(platform, SCORE_SCOPE, "POST", url, json=message, headers=headers)

    def _pages(self, platform: Platform, scope: str, url: str, kind: str) -> Iterator[LmsResponse]:
        for _ in range(_MOST_PAGES):
            yield (page := self._call(platform, scope, "GET", url, headers={"Accept": _media_type(kind)}))
            if not page.next_page:
                return
            url = page.next_page
        raise CallFailed("The LMS's list does not end.", lasting=True)

    def _call(self, platform: Platform, scope: str, method: str, url: str, **options: Any) -> LmsResponse:
        key = (*platform.key, scope)
        if key not in self._tokens or self._tokens[key][0] < time.monotonic():
            self._tokens[key] = self._new_token(platform, scope)
        try:
            return call(platform.origins, method, url, self._tokens[key][1], **options)
        except CallFailed as failure:
            if failure.status == 401:
                del self._tokens[key]
            raise

    def _new_token(self, platform: Platform, scope: str) -> tuple[float, str]:
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": self._signer.client_assertion(platform),
            "scope": scope,
        }
        try:
            token = call(platform.origins, "POST", platform.token_url, data=form).read(_Token)
        except CallFailed as failure:
            # Never lasting: the platform also refuses when it cannot fetch our key just then.
            raise CallFailed(f"The LMS gave no access token. {failure}") from None
        return time.monotonic() + token.expires_in * 0.9, token.access_token


def _media_type(kind: str) -> str:
    return f"application/vnd.ims.{kind}+json"


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds")
