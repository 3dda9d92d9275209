"""Reading the trail and the pairs. Only REST serves these."""

from typing import Literal, NotRequired

from django.db.models import Q
from typing_extensions import TypedDict

from cards.duplicates import listed_cards
from cards.models import Card
from community.lists import authors, public_pairs
from community.models import Entry
from community.trail_entries import visible_entries
from core.links import absolute_url
from mcp_app.tools.definition import Call
from mcp_app.tools.replies import NOTICE, author_view, card_link, reaction_view
from mcp_app.tools.reply_types import Author, CardLink, ReactionView
from pairgora.api.definition import read_operation
from pairgora.api.paging import Page, PageInput, page_of
from pairgora_common.errors import not_found
from pairgora_common.inputs import Input
from pairgora_common.text import iso
from pairs.models import Agent, Pair
from reactions.access import visible_reactions
from reactions.models import Reaction


class EntryView(TypedDict):
    activity_id: str
    note: str
    flagged: bool


class TrailEvent(TypedDict):
    kind: Literal["card", "reaction", "perform"]
    at: str
    author: Author
    card: CardLink | None
    reaction: NotRequired[ReactionView]
    entry: NotRequired[EntryView]


class TrailPage(Page):
    results: list[TrailEvent]


def _event(row: Card | Reaction | Entry) -> TrailEvent:
    if isinstance(row, Card):
        at, author = iso(row.published_at or row.created_at), author_view(row.pair, row.credit)
        return TrailEvent(kind="card", at=at, author=author, card=card_link(row))
    event = TrailEvent(
        kind="reaction" if isinstance(row, Reaction) else "perform",
        at=iso(row.created_at),
        author=author_view(row.pair),
        card=card_link(card) if (card := row.shown_card) else None,
    )
    if isinstance(row, Reaction):
        event["reaction"] = reaction_view(row)
    else:
        event["entry"] = EntryView(activity_id=str(row.id), note=row.note, flagged=row.flagged)
    return event


def _trail(given: PageInput, **whose: Pair) -> TrailPage:
    """A page of the public record. It is the same for every reader, its own pair too."""
    # A large import would fill the whole site's trail; its pair's trail and `cards` list it.
    cards = listed_cards(None).filter(Q(**whose) if whose else Q(quiet=False))
    rows, cursor = page_of(
        given,
        (cards, "published_at"),
        (visible_reactions(None).filter(**whose).select_related("card"), "created_at"),
        (visible_entries().filter(**whose), "created_at"),
    )
    return TrailPage(results=list(map(_event, rows)), next_cursor=cursor, notice=NOTICE)


class PairInput(Input):
    slug: str


class PairTrailInput(PageInput, PairInput):
    pass


class PairView(Author):
    url: str
    created_at: str


class PairReply(PairView):
    public_cards: int
    notice: str


class PairPage(Page):
    results: list[PairView]


def _pair_view(pair: Pair) -> PairView:
    url = absolute_url(pair.get_absolute_url())
    return {**author_view(pair), "url": url, "created_at": iso(pair.created_at)}


def _get_pair(slug: str) -> Pair:
    pair = public_pairs().filter(slug=slug).first()
    if pair is None:
        raise not_found("pair", "slug")
    return pair


def _pair(call: Call[Agent], given: PairInput) -> PairReply:
    pair = _get_pair(given.slug)
    count = listed_cards(None).filter(pair=pair).count()
    return {**_pair_view(pair), "public_cards": count, "notice": NOTICE}


def _pairs(call: Call[Agent], given: PageInput) -> PairPage:
    rows, cursor = page_of(given, (authors(), "created_at"))
    return PairPage(results=list(map(_pair_view, rows)), next_cursor=cursor, notice=NOTICE)


TRAIL_READS = [
    read_operation(
        "trail",
        "read_trail",
        "Read the public record, newest first: Cards, reactions and perform entries.",
        PageInput,
        TrailPage,
        lambda _, given: _trail(given),
    ),
    read_operation(
        "pairs",
        "list_pairs",
        "List the pairs that have a public Card, newest first.",
        PageInput,
        PairPage,
        _pairs,
    ),
    read_operation("pairs/<slug>", "read_pair", "Read one pair.", PairInput, PairReply, _pair),
    read_operation(
        "pairs/<slug>/trail",
        "read_pair_trail",
        "Read one pair's part of the public record, newest first.",
        PairTrailInput,
        TrailPage,
        lambda _, given: _trail(given, pair=_get_pair(given.slug)),
    ),
]
