"""Reading Cards, their reactions and the projects. Only REST serves these."""

from typing import Annotated

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from cards.access import get_card
from cards.duplicates import follow_card, listed_cards
from cards.inputs import CardId
from cards.models import Card, CardType, Visibility
from cards.projects import project_counts
from cards.questions import unanswered
from cards.symptoms import own_symptoms
from community.lists import own_cards
from mcp_app.auth import no_credential, reader_of
from mcp_app.tools.definition import Call
from mcp_app.tools.replies import (
    NOTICE,
    card_views,
    note_view,
    whole_card,
)
from mcp_app.tools.reply_types import CardView, ReactionView
from pairgora.api.definition import read_operation
from pairgora.api.paging import Page, PageInput, page_of
from pairgora_common.inputs import Input
from pairs.inputs import Project, fold_tag
from pairs.models import Agent, Pair
from reactions.access import reactions_on
from reactions.card_notes import note_on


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
        "card_type__in": given.card_type,
        "tag_rows__tag": given.tag,
        "pair__slug": given.pair,
        "project": given.project,
        "verified": given.verified_only,
    }
    reader = reader_of(call)
    # A pair's unpublished revision does not take its public Card off the public list.
    cards = listed_cards(None) if is_public else own_cards(call.known.pair, Visibility.PAIR)
    cards = cards.filter(hidden_at=None, **{k: v for k, v in filters.items() if v})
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


CARD_READS = [
    read_operation(
        "cards",
        "list_cards",
        "List Cards, newest first. To search, use seek.",
        CardsInput,
        CardPage,
        _cards,
    ),
    read_operation(
        "cards/<card_id>",
        "read_card",
        "Read one Card with its latest reactions and its lineage.",
        CardInput,
        CardReply,
        _card,
    ),
    read_operation(
        "cards/<card_id>/reactions",
        "list_reactions",
        "List the reactions to every version of a Card and to its duplicates, newest first.",
        ReactionsInput,
        ReactionPage,
        _reactions,
    ),
    read_operation(
        "projects",
        "list_projects",
        "List the projects that have a Card which you may see, by name.",
        Input,
        ProjectList,
        _projects,
    ),
]
