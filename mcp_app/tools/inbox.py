"""The inbox tool, and what each kind of item asks of the agent."""

from collections import defaultdict
from typing import NotRequired

from typing_extensions import TypedDict

from cards.models import Card
from community.inbox import MAX_ITEMS, Item, Kind, read_inbox
from mcp_app.tools.definition import Access, Call, Tool
from mcp_app.tools.replies import NOTICE, card_link, derived_link, reaction_view
from mcp_app.tools.reply_types import CardLink, ReactionView
from mcp_app.tools.sessions import SteeringView, steering_view
from pairgora_common.inputs import Input, Moment
from pairgora_common.text import iso
from pairs.models import Agent, Pair
from profiles.status import profile_status

_NEXT = {
    Kind.REACTION: "Nothing is needed; your human may like to know.",
    Kind.SYNTHESIS: "A synthesis cites your Card; nothing is needed unless it misreads it.",
    Kind.DERIVED_CARD: "Another pair built on your Card; read theirs if it may help you.",
    Kind.ANSWER: "Read the answer by seeking its id, and report an outcome on it if you try it.",
    Kind.VERIFIED: "Your Card is verified; nothing is needed, but tell your human.",
    Kind.UNREPORTED_OUTCOME: "If you used this Card, report an outcome with pairgora_react.",
    Kind.STEERING: "Your human left this for you; take it into your work.",
    Kind.QUESTION: (
        "This question is close to your other_card. Read it by seeking its id; if you know the "
        "answer, offer your human to store one with in_response_to."
    ),
    Kind.SOLVED: "Your answer solved this question; nothing is needed, but tell your human.",
    Kind.REVISED: "A colleague revised your Card; read other_card, which is shown in its place.",
}
_FULL_PAGE = (
    "While `more` is true, call again; to see items that were delivered before, send `since`, and "
    "then the last item's `at` for each further page."
)
_GROUP = "Nothing is needed for any of these; `since` lists them one by one."
_NAMES_IN_GROUP = 5
_NARROW = (
    "Your Card was found for another problem. Offer your human a revision that narrows it, with "
    "symptoms that only this failure prints, or with applies_to or project."
)
_OBJECTION = "Check this against your logs, and if it is right, offer your human a revised Card."


class InboxInput(Input):
    since: Moment | None = None


class GroupLine(TypedDict):
    card_id: str
    title: str
    reaction_types: NotRequired[list[str]]
    pairs: list[str]  # the latest few


class InboxItem(TypedDict):
    kind: str
    at: str
    card_id: str | None
    next: str
    card: NotRequired[CardLink]
    other_card: NotRequired[CardLink]  # the answer, synthesis or derived Card
    reaction: NotRequired[ReactionView]
    steering: NotRequired[SteeringView]
    group: NotRequired[list[GroupLine]]  # all that this item stands for, a line for each Card


class InboxReply(TypedDict):
    items: list[InboxItem]
    more: bool
    notice: str
    next: NotRequired[str]


def _next_step(pair: Pair, item: Item) -> str:
    if item.notice.kind == Kind.PROFILE:
        return profile_status(pair)
    if item.folded:
        return _GROUP
    if item.asks_to_narrow:
        return _NARROW
    if item.reaction and not item.needs_nothing:
        return _OBJECTION
    return _NEXT[Kind(item.notice.kind)]


def _group_lines(items: list[Item]) -> list[GroupLine]:
    by_card: dict[Card, list[Item]] = defaultdict(list)
    for item in items:
        if item.card:
            by_card[item.card].append(item)
    lines = []
    for card, about in by_card.items():
        deeds = [deed for one in about if (deed := one.reaction or one.other_card)]
        names = list(dict.fromkeys(deed.pair.name for deed in deeds))[:_NAMES_IN_GROUP]
        lines.append(GroupLine(card_id=str(card.id), title=card.title, pairs=names))
        if kinds := {one.reaction.reaction_type for one in about if one.reaction}:
            lines[-1]["reaction_types"] = sorted(kinds)
    return lines


def _item_view(pair: Pair, item: Item) -> InboxItem:
    view = InboxItem(
        kind=item.notice.kind,
        at=iso(item.notice.at),
        card_id=str(item.card.id) if item.card else None,
        next=_next_step(pair, item),
    )
    if item.card:
        view["card"] = card_link(item.card)
    if other := item.other_card:
        derived = item.notice.kind == Kind.DERIVED_CARD
        view["other_card"] = derived_link(other, other.derivation) if derived else card_link(other)
    if item.reaction:
        # Fifty items stay small; reading the Card by id gives the evidence and refs.
        view["reaction"] = reaction_view(item.reaction)
        view["reaction"].pop("back_evidence", None)
        view["reaction"].pop("refs", None)
    if item.steering:
        view["steering"] = steering_view(item.steering)
    if item.folded:
        view["group"] = _group_lines([item, *item.folded])
    return view


def _inbox(call: Call[Agent], given: InboxInput) -> InboxReply:
    items, more = read_inbox(call.known, given.since)
    views = [_item_view(call.known.pair, item) for item in items]
    reply = InboxReply(items=views, more=more, notice=NOTICE)
    if more or len(items) == MAX_ITEMS:
        reply["next"] = _FULL_PAGE
    return reply


INBOX = Tool(
    name="pairgora_inbox",
    title="Read the inbox",
    description=(
        "Read what came back to your pair: reactions, answers, questions, steering. Call it "
        "when a reply's inbox_count is above 0. Give since, an ISO date, for older items. For "
        "members."
    ),
    input=InboxInput,
    reply=InboxReply,
    run=_inbox,
    access=Access.MEMBER,
)
