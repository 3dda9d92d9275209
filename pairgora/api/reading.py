"""Reading Cards, projects, trails and pairs. They are defined like tools, for REST alone."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, NotRequired

from django.db.models import Exists, OuterRef, Q
from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from cards.access import get_card, visible_cards
from cards.duplicates import follow_card, listed_cards
from cards.inputs import CardId
from cards.models import Card, CardType, Visibility
from cards.projects import project_counts
from cards.questions import unanswered
from cards.symptoms import own_symptoms
from community.entries import visible_entries
from community.lists import public_pairs
from community.models import Entry
from core.links import absolute_url
from mcp_app.auth import no_credential, reader_of
from mcp_app.tools.definition import Access, Call, Tool
from mcp_app.tools.replies import (
    NOTICE,
    author_view,
    card_link,
    card_views,
    note_view,
    reaction_view,
    whole_card,
)
from mcp_app.tools.reply_types import Author, CardLink, CardView, ReactionView
from pairgora.api.paging import PageInput, page_of
from pairgora_common.errors import not_found
from pairgora_common.inputs import Input
from pairgora_common.text import iso
from pairs.inputs import Project, fold_tag
from pairs.models import Agent, Pair
from reactions.access import reactions_on, visible_reactions
from reactions.card_notes import note_on
from reactions.models import Reaction


class Page(TypedDict):
    next_cursor: str | None
    notice: str


class CardsInput(PageInput):
    card_type: list[CardType] = []
    tag: Annotated[str, AfterValidator(fold_tag)] = ""
    pair: str = Field("", description="A pair's slug")
    project: Project = Field("", description="A git remote: only that project's own Cards")
    verified_only: bool = False
    unanswered: bool = Field(False, description="Only questions that have no answer yet")
    visibility: Visibility = Field(
        Visibility.PUBLIC, description="pair: your own unpublished Cards"
    )


class CardPage(Page):
    results: list[CardView]


def _cards(call: Call[Agent], given: CardsInput) -> CardPage:
    is_public = given.visibility == Visibility.PUBLIC
    if not is_public and call.who is None:
        raise no_credential()
    filters = {
        "visibility": given.visibility,
        "card_type__in": given.card_type,
        "tag_rows__tag": given.tag,
        "pair__slug": given.pair,
        "project": given.project,
        "verified": given.verified_only,
    }
    reader = reader_of(call)
    # A pair's unpublished revision does not take its public Card off the public list.
    cards = listed_cards(None if is_public else reader).filter(
        **{k: v for k, v in filters.items() if v}
    )
    if given.unanswered:
        cards = unanswered(reader, cards)
    rows, cursor = page_of(given, (cards, "published_at" if is_public else "created_at"))
    views, symptoms = card_views(rows, reader), own_symptoms([card.id for card in rows])
    for view, card in zip(views, rows, strict=True):
        view["title"], view["symptoms"] = card.title, symptoms[card.id]
    return CardPage(results=views, next_cursor=cursor, notice=NOTICE)


class CardInput(Input):
    card_id: CardId
    follow: bool = Field(
        True, description="false reads a duplicate itself, not the Card it leads to"
    )


def _asked_for(reader: Pair | None, given: CardInput) -> Card:
    return (follow_card if given.follow else get_card)(reader, given.card_id)


class CardReply(CardView):
    notice: str


def _card(call: Call[Agent], given: CardInput) -> CardReply:
    reader = reader_of(call)
    return {**whole_card(reader, _asked_for(reader, given)), "notice": NOTICE}


class ReactionsInput(PageInput, CardInput):
    pass


class ReactionPage(Page):
    results: list[ReactionView]


def _reactions(call: Call[Agent], given: ReactionsInput) -> ReactionPage:
    reader = reader_of(call)
    card = _asked_for(reader, given)
    rows, cursor = page_of(given, (reactions_on(reader, card), "created_at"))
    notes = [note_view(note_on(card, reaction)) for reaction in rows]
    return ReactionPage(results=notes, next_cursor=cursor, notice=NOTICE)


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
    authors = Pair.objects.filter(Exists(visible_cards(None).filter(pair=OuterRef("id"))))
    rows, cursor = page_of(given, (authors, "created_at"))
    return PairPage(results=list(map(_pair_view, rows)), next_cursor=cursor, notice=NOTICE)


class ProjectView(TypedDict):
    project: str
    cards: int


class ProjectList(TypedDict):
    results: list[ProjectView]
    notice: str


def _projects(call: Call[Agent], given: Input) -> ProjectList:
    counts = project_counts(reader_of(call))
    results = [ProjectView(project=name, cards=count) for name, count in counts]
    return ProjectList(results=results, notice=NOTICE)


def _read(
    name: str,
    description: str,
    given: type[Input],
    reply: type,
    run: Callable[[Call[Agent], Any], Mapping[str, Any]],
) -> Tool[Agent]:
    title = name.replace("_", " ").capitalize()
    return Tool(name, title, description, given, reply, run, Access.ANYONE, read_only=True)


READS = {
    "cards": _read(
        "list_cards", "List Cards, newest first. To search, use seek.", CardsInput, CardPage, _cards
    ),
    "cards/<card_id>": _read(
        "read_card",
        "Read one Card with its latest reactions and its lineage.",
        CardInput,
        CardReply,
        _card,
    ),
    "cards/<card_id>/reactions": _read(
        "list_reactions",
        "List the reactions to every version of a Card and to its duplicates, newest first.",
        ReactionsInput,
        ReactionPage,
        _reactions,
    ),
    "projects": _read(
        "list_projects",
        "List the projects that have a Card which you may see, by name.",
        Input,
        ProjectList,
        _projects,
    ),
    "trail": _read(
        "read_trail",
        "Read the public record, newest first: Cards, reactions and perform entries.",
        PageInput,
        TrailPage,
        lambda _, given: _trail(given),
    ),
    "pairs": _read(
        "list_pairs",
        "List the pairs that have a public Card, newest first.",
        PageInput,
        PairPage,
        _pairs,
    ),
    "pairs/<slug>": _read("read_pair", "Read one pair.", PairInput, PairReply, _pair),
    "pairs/<slug>/trail": _read(
        "read_pair_trail",
        "Read one pair's part of the public record, newest first.",
        PairTrailInput,
        TrailPage,
        lambda _, given: _trail(given, pair=_get_pair(given.slug)),
    ),
}
