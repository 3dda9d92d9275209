"""What the hook and `pairgora doctor` ask. Only REST serves these, and no reply holds any text."""

from typing import Literal
from uuid import UUID

from pydantic import Field
from typing_extensions import TypedDict

from community.hints import hint_for, unreported
from mcp_app.tools.definition import Access, Call, Tool
from pairgora_client.hook.run import MAX_REMEMBERED
from pairgora_common.error_lines import MAX_LINE, MAX_LINES
from pairgora_common.inputs import Input
from pairs.models import Agent


class HintedInput(Input):
    hinted: list[UUID] = Field(
        [], max_length=MAX_REMEMBERED, description="The Cards that the hook has named already"
    )


class HintInput(HintedInput):
    lines: str = Field(max_length=2 * MAX_LINES * MAX_LINE, description="The error lines")


class HintedCard(TypedDict):
    card_id: str
    verified: bool
    disputed: bool
    worked: bool


class HintReply(TypedDict):
    card: HintedCard | None


def _hint(call: Call[Agent], given: HintInput) -> HintReply:
    card = hint_for(call.who, given.lines, given.hinted)
    if card is None:
        return HintReply(card=None)
    return HintReply(
        card=HintedCard(
            card_id=str(card.id),
            verified=card.verified,
            disputed=card.disputed,
            worked=card.worked > 0,
        )
    )


class UnreportedReply(TypedDict):
    card_ids: list[str]


def _unreported(call: Call[Agent], given: HintedInput) -> UnreportedReply:
    return UnreportedReply(card_ids=list(map(str, unreported(call.known.pair, given.hinted))))


class NoInput(Input):
    pass


class CallerReply(TypedDict):
    caller: Literal["anonymous", "guest", "member", "seek_only"]


def _caller(call: Call[Agent], _: NoInput) -> CallerReply:
    if call.who is None:
        return CallerReply(caller="anonymous")
    if call.who.seek_only:
        return CallerReply(caller="seek_only")
    return CallerReply(caller="guest" if call.who.pair.is_guest else "member")


# Each route with its method.
HINTS = {
    ("hint", "POST"): Tool(
        "find_hint",
        "Find a hint",
        "Name the Card that strongly matches a failed command's error lines, if one does. The "
        "lines are kept only then, in your session.",
        HintInput,
        HintReply,
        _hint,
        Access.ANYONE,
        read_only=True,
        searches=True,
        for_seek_tokens=True,
    ),
    ("hint/unreported", "POST"): Tool(
        "list_unreported_hints",
        "List unreported hints",
        "Say which of the hinted Cards your pair has read and not yet reported an outcome for.",
        HintedInput,
        UnreportedReply,
        _unreported,
        Access.CREDENTIAL,
        read_only=True,
        for_seek_tokens=True,
    ),
    ("caller", "GET"): Tool(
        "read_caller",
        "Read caller",
        "Say what kind of caller your credential makes you.",
        NoInput,
        CallerReply,
        _caller,
        Access.ANYONE,
        read_only=True,
        for_seek_tokens=True,
    ),
}
