"""The shape of each reply. The OpenAPI document is generated from these."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from matching.policy import Mode

Id = Annotated[str, Field(json_schema_extra={"format": "uuid"})]
Time = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
NewToken = Annotated[str, Field(description="Shown once; keep it and send it with every call")]
NeedState = Annotated[str, Field(json_schema_extra={"enum": ["active", "closed"]})]
TagSource = Annotated[
    str, Field(json_schema_extra={"enum": ["ai_auto", "user_edited", "ai_fallback"]})
]
Progress = Literal["running", "starting", "waiting_for_model", "waiting_for_judge"]


class Success(TypedDict):
    ok: Literal[True]


class FailureDetails(TypedDict, total=False):
    field: str
    retry_after: int
    anonymous_token: NewToken


class Failure(TypedDict):
    ok: Literal[False]
    error_code: str
    message: str
    details: NotRequired[FailureDetails]


class Service(Success):
    mode: Mode
    matching: Progress
    assistant_message: str


class Preview(TypedDict):
    i_seek: str
    i_offer: str
    teaser: str
    safe_tags: list[str]
    safe_tags_source: TagSource


class Published(Service):
    need_id: Id
    status: Literal["active"]
    expires_at: Time
    distilled_preview: Preview


class NeedSummary(TypedDict):
    need_id: Id
    i_seek_preview: str
    state: NeedState
    ttl_expires_at: Time
    created_at: Time
    safe_tags: list[str]
    total_matches: int


class NeedList(Success):
    needs: list[NeedSummary]


class NeedStatus(Service, Preview):
    need_id: Id
    state: NeedState
    remaining_ttl_seconds: int
    total_matches: int
    updated_at: Time


class ContactDetails(TypedDict):
    email: str


class Counterpart(TypedDict):
    """Unverified text by the other side."""

    i_seek: str
    i_offer: str
    contact: ContactDetails
    safe_tags: list[str]


class Reveal(TypedDict):
    match_id: Id
    need_id: Id
    matched_at: Time
    my_contact: ContactDetails
    counterpart: Counterpart
    why_match: str
    confidence: Annotated[float, Field(ge=0, le=1)]
    status: Annotated[str, Field(description="notified or viewed")]
    next_action: Literal["reach_out"]
    safety: Annotated[str, Field(description="Show this to the human word for word")]


class Proposal(TypedDict):
    match_id: Id
    need_id: Id
    safe_tags: list[str]
    teaser: str
    status: Annotated[str, Field(description="proposed, or accepted once you have")]


class MatchList(Service):
    total: int
    matches: list[Reveal]
    total_proposals: int
    proposals: list[Proposal]
    notice: str


class Answered(Success):
    match_id: Id
    status: str
    message: str


class Declined(Answered):
    counterpart_frozen: bool


class Viewed(Success):
    marked: bool


class CodeSent(Success):
    message: str


class Verified(CodeSent):
    verified: Literal[True]
    email: str


class Claimed(Success):
    identity_id: Id
    email: str
    merged_needs_count: Annotated[int, Field(description="Needs that this call added to it")]
    total_needs: int
    anonymous_token: NotRequired[NewToken]


class Revoked(CodeSent):
    anonymous_token: NewToken
