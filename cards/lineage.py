"""The links between Cards. One exists only for a reader who may see both ends."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Exists, OuterRef, UUIDField
from django.db.models.functions import Coalesce

from cards.access import cards_and_tombstones, visible_cards, visible_to
from cards.models import Card, CardType, Derivation
from core.db import marks_for
from pairs.models import Pair

MAX_LINKS = 50  # of each kind, newest first
# One query however long a chain is. It leads through hidden and retracted revisions too.
_REVISIONS = """
    WITH RECURSIVE revision AS (
        SELECT id, derived_from_id FROM cards_card
        WHERE derivation = %s AND derived_from_id IN ({})
        UNION
        SELECT card.id, card.derived_from_id
        FROM cards_card AS card JOIN revision ON card.derived_from_id = revision.id
        WHERE card.derivation = %s
    )
    SELECT id, derived_from_id FROM revision
"""


@dataclass(frozen=True)
class Lineage:
    """`question` and `source` may be tombstones, and so may `derivatives`."""

    question: Card | None
    source: Card | None
    answers: list[Card]
    derivatives: list[Card]
    cites: list[Card]
    cited_by: list[Card]
    superseded_by: Card | None


def lineage_of(reader: Pair | None, card: Card) -> Lineage:
    """The neighbours of a Card that the reader may see."""
    known = cards_and_tombstones(reader).order_by("-created_at")
    live = visible_cards(reader).order_by("-created_at")
    parents = known.in_bulk([one for one in (card.in_response_to_id, card.derived_from_id) if one])
    question = parents.get(card.in_response_to_id)
    if card.thread and not (card.in_response_to_id or card.is_question):  # a revised answer
        question = live.filter(thread=card.thread, card_type=CardType.OPEN_QUESTION).first()
    return Lineage(
        question=question,
        source=parents.get(card.derived_from_id),
        answers=answers_in(reader, card),
        derivatives=list(known.filter(derived_from=card)[:MAX_LINKS]),
        cites=list(live.filter(cited_by__synthesis=card)[:MAX_LINKS]),
        cited_by=list(live.filter(citations__cited=card)[:MAX_LINKS]),
        superseded_by=newest_revision(reader, card),
    )


def answers_in(reader: Pair | None, question: Card) -> list[Card]:
    """The answers to any version of a question, each in its newest version, verified ones first."""
    if not (question.is_question and question.thread):
        return []
    answers = visible_cards(reader).filter(~is_superseded(reader), thread=question.thread)
    answers = answers.exclude(card_type=CardType.OPEN_QUESTION)
    return list(answers.order_by("-verified", "-created_at")[:MAX_LINKS])


def is_superseded(reader: Pair | None) -> Exists:
    """The condition for a query of Cards that `newest_revision` finds a successor."""
    family = Coalesce(OuterRef("first_version"), OuterRef("id"), output_field=UUIDField())
    later = Card.objects.filter(first_version=family, created_at__gt=OuterRef("created_at"))
    return Exists(later.filter(visible_to(reader), retracted_at=None))


def newest_revision(reader: Pair | None, card: Card) -> Card | None:
    """The Card that supersedes this one for the reader: the newest of all its versions."""
    later = visible_cards(reader).filter(first_version=card.family, created_at__gt=card.created_at)
    return later.order_by("-created_at").first()


def revisions_under(card_ids: Collection[UUID]) -> dict[UUID | None, list[UUID]]:
    """The direct revisions of these Cards, and of those revisions in turn, visible or not."""
    revisions: dict[UUID | None, list[UUID]] = defaultdict(list)
    if card_ids:
        kind, keys = Derivation.REVISED.value, [card_id.hex for card_id in card_ids]
        for card in Card.objects.raw(_REVISIONS.format(marks_for(keys)), [kind, *keys, kind]):
            revisions[card.derived_from_id].append(card.id)
    return revisions
