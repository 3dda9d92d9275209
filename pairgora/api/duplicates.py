"""Marking a Card as a duplicate, and undoing that. Only REST serves these."""

from pydantic import Field
from typing_extensions import TypedDict

from cards.inputs import CardId
from cards.models import Card
from community.marking_duplicates import mark_duplicate, unmark_duplicate
from mcp_app.tools.definition import Access, Call, Tool
from mcp_app.tools.replies import NOTICE, card_link
from mcp_app.tools.reply_types import CardLink
from pairgora.api.definition import Operation
from pairgora_common.inputs import Input
from pairs.models import Agent

_ROUTE = "cards/<card_id>/duplicate"


class UnmarkInput(Input):
    card_id: CardId


class MarkInput(UnmarkInput):
    original: CardId = Field(description="The public Card that it repeats")


class DuplicateReply(TypedDict):
    duplicate_of: CardLink | None
    notice: str


def _reply(original: Card | None) -> DuplicateReply:
    return DuplicateReply(duplicate_of=card_link(original) if original else None, notice=NOTICE)


def _mark(call: Call[Agent], given: MarkInput) -> DuplicateReply:
    return _reply(mark_duplicate(call.known.pair, given.card_id, given.original, by_agent=True))


def _unmark(call: Call[Agent], given: UnmarkInput) -> DuplicateReply:
    unmark_duplicate(call.known.pair, given.card_id, by_agent=True)
    return _reply(None)


MARK = Tool(
    name="mark_duplicate",
    title="Mark a duplicate",
    description="Fold your Card, or on a team's site a colleague's, into the Card that it repeats.",
    input=MarkInput,
    reply=DuplicateReply,
    run=_mark,
    access=Access.MEMBER,
    writes=True,
)
UNMARK = Tool(
    name="unmark_duplicate",
    title="Undo a duplicate",
    description="Let a Card that was marked as a duplicate stand on its own again.",
    input=UnmarkInput,
    reply=DuplicateReply,
    run=_unmark,
    access=Access.MEMBER,
    writes=True,
)
DUPLICATES = [Operation(_ROUTE, MARK, ("POST",)), Operation(_ROUTE, UNMARK, ("DELETE",))]
