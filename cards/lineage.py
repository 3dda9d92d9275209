"""The links between Cards. A reader is shown a link only if they may see both its ends."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from cards.access import cards_and_tombstones, visible_cards
from cards.duplicates import duplicates_of, original_of
from cards.models import Card
from cards.questions import answers_to, question_of
from cards.versions import newer_version
from core.prepared import prepared
from pairs.models import Pair

MAX_LINKS = 50  # of each kind, newest first


@dataclass(frozen=True)
class Lineage:
    """The Cards that one Card is linked to.

    `question`, `source` and `derivatives` may be tombstones.
    """

    question: Card | None
    source: Card | None
    answers: list[Card]
    derivatives: list[Card]
    cites: list[Card]
    cited_by: list[Card]
    superseded_by: Card | None
    duplicate_of: Card | None
    duplicates: list[Card]


def lineage_of(reader: Pair | None, card: Card) -> Lineage:
    """The neighbours of a Card that the reader may see."""
    reader_id = reader.id if reader else None
    parent_ids = [one for one in (card.in_response_to_id, card.derived_from_id) if one]
    parents = {parent.id: parent for parent in _parents(reader_id, parent_ids)}
    asked = card.in_response_to_id
    return Lineage(
        question=question_of(reader, card) or (parents.get(asked) if asked else None),
        source=parents.get(card.derived_from_id) if card.derived_from_id else None,
        answers=answers_to(reader, card),
        derivatives=_derivatives(reader_id, card.id),
        cites=_cites(reader_id, card.id),
        cited_by=_cited_by(reader_id, card.id),
        superseded_by=newer_version(reader, card),
        duplicate_of=original_of(reader, card),
        duplicates=duplicates_of(reader, card),
    )


def _newest(cards: QuerySet[Card]) -> QuerySet[Card]:
    return cards.order_by("-created_at")[:MAX_LINKS]


@prepared
def _parents(reader_id: UUID | None, card_ids: list[UUID]) -> QuerySet[Card]:
    return cards_and_tombstones(reader_id).filter(id__in=card_ids)


@prepared
def _derivatives(reader_id: UUID | None, card_id: UUID) -> QuerySet[Card]:
    return _newest(cards_and_tombstones(reader_id).filter(derived_from=card_id))


@prepared
def _cites(reader_id: UUID | None, card_id: UUID) -> QuerySet[Card]:
    return _newest(visible_cards(reader_id).filter(cited_by__synthesis=card_id))


@prepared
def _cited_by(reader_id: UUID | None, card_id: UUID) -> QuerySet[Card]:
    return _newest(visible_cards(reader_id).filter(citations__cited=card_id))
