"""The links between Cards. One exists only for a reader who may see both ends."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet, UUIDField
from django.db.models.functions import Coalesce

from cards.access import cards_and_tombstones, visible_cards, visible_to
from cards.models import Card, CardType
from core.prepared import prepared
from pairs.models import Pair

MAX_LINKS = 50  # of each kind, newest first
# One query however long a chain is. It leads through hidden and retracted revisions too.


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
    reader_id = reader.id if reader else None
    parent_ids = [one for one in (card.in_response_to_id, card.derived_from_id) if one]
    parents = {parent.id: parent for parent in _parents(reader_id, parent_ids)}
    asked = card.in_response_to_id
    return Lineage(
        question=parents.get(asked) if asked else question_of(reader, card),
        source=parents.get(card.derived_from_id) if card.derived_from_id else None,
        answers=answers_in(reader, card),
        derivatives=_derivatives(reader_id, card.id),
        cites=_cites(reader_id, card.id),
        cited_by=_cited_by(reader_id, card.id),
        superseded_by=newest_revision(reader, card),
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


def question_of(reader: Pair | None, answer: Card) -> Card | None:
    """The newest version of the question that this Card, or an earlier version of it, answers."""
    if answer.thread is None or answer.is_question:
        return None
    versions = visible_cards(reader).filter(card_type=CardType.OPEN_QUESTION, thread=answer.thread)
    return versions.order_by("-created_at").first()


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
    newest = _newest_version(reader.id if reader else None, card.family)
    return next((one for one in newest if one.created_at > card.created_at), None)


@prepared
def _newest_version(reader_id: UUID | None, family: UUID) -> QuerySet[Card]:
    revisions = visible_cards(reader_id).filter(first_version=family)
    return revisions.order_by("-created_at")[:1]
