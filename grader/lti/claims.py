"""What a platform says in a launch and in a class list. Claims that we do not use are ignored."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from grader.lti.calls import plain

LTI = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINKING = "https://purl.imsglobal.org/spec/lti-dl/claim/"
_GRADES = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
_ROSTER = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
_MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"

Id = Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,255}$")]
Url = Annotated[str, Field(pattern=r"^[^\x00-\x1f]{0,2000}$")]
Words = Annotated[str, BeforeValidator(lambda value: value or ""), AfterValidator(plain)]


class Claims(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class User(Claims):
    id: Id
    roles: list[str]
    name: Words = ""
    email: Words = ""
    email_verified: bool | None = None

    @property
    def role(self) -> Literal["student", "assistant", "instructor"] | None:
        """Their role in the LMS course. One in the institution or the system counts for nothing."""
        roles = {role.removeprefix(_MEMBERSHIP).lstrip("#/") for role in self.roles}
        # An assistant is sent as an Instructor too.
        if any(r.removeprefix("Instructor#").startswith(("TeachingAssistant", "Grader")) for r in roles):
            return "assistant"
        return "instructor" if "Instructor" in roles else "student" if "Learner" in roles else None


class ClassMember(User):
    id: Id = Field(validation_alias="user_id")
    status: str | None = None

    @property
    def is_active(self) -> bool:
        return self.status in (None, "Active")


class Context(Claims):
    """An LMS course."""

    id: Id
    title: Words = ""


class GradeService(Claims):
    lineitem: Url | None = None
    lineitems: Url | None = None


class RosterService(Claims):
    context_memberships_url: Url | None = None


class DeepLinking(Claims):
    deep_link_return_url: Url
    accept_types: list[str]
    data: Any = None


class Launch(User):
    id: Id = Field(validation_alias="sub")
    roles: list[str] = Field(validation_alias=f"{LTI}roles")
    iss: str
    aud: str | list[str]
    azp: str | None = None
    exp: float
    iat: float
    nbf: float = 0
    nonce: str
    version: Literal["1.3.0"] = Field(validation_alias=f"{LTI}version")
    kind: Literal["LtiResourceLinkRequest", "LtiDeepLinkingRequest"] = Field(
        validation_alias=f"{LTI}message_type"
    )
    deployment: Id = Field(validation_alias=f"{LTI}deployment_id")
    context: Context = Field(validation_alias=f"{LTI}context")
    custom: dict[str, Any] | list[Any] | None = Field(default=None, validation_alias=f"{LTI}custom")
    """PHP writes an empty table as a list."""
    grades: GradeService = Field(default=GradeService(), validation_alias=_GRADES)
    roster: RosterService = Field(default=RosterService(), validation_alias=_ROSTER)
    deep_linking: DeepLinking | None = Field(
        default=None, validation_alias=f"{DEEP_LINKING}deep_linking_settings"
    )

    @property
    def challenge(self) -> str:
        name = self.custom.get("challenge") if isinstance(self.custom, dict) else None
        return plain(str(name or ""))
