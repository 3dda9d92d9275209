"""The arguments of each operation, shared by the HTTP API, its OpenAPI document and the tools."""

import re
from typing import Annotated, Literal
from uuid import UUID

from pydantic import AfterValidator, Field

from matching import policy
from matching.mailboxes import MAX_ADDRESS_LENGTH, read_address
from matching.tags import holds_contact_detail, read_tags
from pairgora_common.inputs import Credential, Input
from pairgora_common.text import one_line

DEFAULT_LIMIT, MAX_LIMIT = 50, 100


def _read_code(text: str) -> str:
    digits = re.sub(r"[\s-]", "", text)
    if not re.fullmatch(r"[0-9]{6}", digits):
        raise ValueError("must be the 6 digits from the mail")
    return digits


def _read_teaser(text: str) -> str:
    if holds_contact_detail(text):
        raise ValueError("is shown before both sides accept; take out any address, link or number")
    return one_line(text)


Text = Annotated[str, Field(min_length=policy.MIN_TEXT, max_length=policy.MAX_TEXT)]
Teaser = Annotated[str, Field(max_length=policy.MAX_TEASER), AfterValidator(_read_teaser)]
Tags = Annotated[list[str], AfterValidator(read_tags)]
Address = Annotated[str, Field(max_length=MAX_ADDRESS_LENGTH), AfterValidator(read_address)]
Digits = Annotated[str, AfterValidator(_read_code)]
Limit = Annotated[int, AfterValidator(lambda limit: min(max(limit, 1), MAX_LIMIT))]

_LENGTH = f"{policy.MIN_TEXT}-{policy.MAX_TEXT} characters"
_TAGS = (
    f"{policy.MIN_TAGS}-{policy.MAX_TAGS} tags of up to {policy.MAX_TAG_LENGTH} characters that "
    "strangers may see; no names or contact details"
)
_TEASER = f"Up to {policy.MAX_TEASER} characters that strangers may see in a proposal"


class TokenInput(Input):
    anonymous_token: Credential | None = Field(
        None, description="Only if the token cannot go in a header"
    )


class ContactInput(Input):
    shorthand = "email"

    email: Address


class PublishInput(TokenInput):
    i_seek: Text = Field(
        description=f"What the human wants, with place, price and dates; {_LENGTH}"
    )
    i_offer: Text = Field(description=f"What they give in return; {_LENGTH}")
    contact: ContactInput
    safe_tags: Tags | None = Field(None, description=_TAGS)
    teaser: Teaser = Field("", description=_TEASER)


class NeedInput(TokenInput):
    need_id: UUID


class Changes(TokenInput):
    """The edits to a need. What is left out stays as it is."""

    i_seek: Text | None = None
    i_offer: Text | None = None
    safe_tags: Tags | None = Field(None, description=_TAGS)
    teaser: Teaser | None = Field(None, description=_TEASER)
    remove_teaser: bool = False


class EditInput(Changes, NeedInput):
    pass


class PollInput(TokenInput):
    need_id: UUID | None = None
    unviewed_only: bool = Field(False, description="Only new matches and unanswered proposals")
    limit: Limit = Field(DEFAULT_LIMIT, description=f"1-{MAX_LIMIT}, for each list")


class MatchInput(TokenInput):
    match_id: UUID


class DeclineInput(MatchInput):
    reason: Literal["not_interested", "report_spam", "report_inappropriate"] = "not_interested"
    note: str = Field("", max_length=policy.MAX_NOTE, description="For staff, with a report")


class AddressInput(TokenInput):
    email: Address


class CodeInput(AddressInput):
    code: Digits = Field(description="The 6 digits from the mail")


class RevokeInput(TokenInput):
    email: Address | None = Field(None, description="Refuse unless this is the token's account")
