"""A Card through its versions.

Each row of `Card` is one version, and never changes. The rows that share a `family` are one Card,
ordered by `created_at`. Its current version is the newest one that a reader may see, so the pair
that wrote an unpublished revision has another current version than everybody else.
"""

from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from cards.access import Reader, family_column, versions_in, visible_cards
from cards.models import Card
from core.prepared import prepared
from pairs.models import Pair


def is_current(reader: Reader) -> Q:
    """The condition on a version that the reader sees no later one."""
    return ~Q(Exists(_later(visible_cards(reader))))


def current_cards(reader: Reader) -> QuerySet[Card]:
    """Each Card that the reader may see, once, as its current version."""
    return visible_cards(reader).filter(is_current(reader))


def current_version(reader: Pair | None, card: Card) -> Card | None:
    """The current version of the Card that this is any version of, even a retracted one."""
    return current_versions(reader.id if reader else None, [card.family]).get(card.family)


def current_versions(reader_id: UUID | None, families: list[UUID]) -> dict[UUID, Card]:
    """By family, the current version of those of these Cards that the reader may see."""
    return {card.family: card for card in _current_versions(reader_id, families)}


@prepared
def _current_versions(reader_id: UUID | None, families: list[UUID]) -> QuerySet[Card]:
    return current_cards(reader_id).filter(versions_in(families))


def newer_version(reader: Pair | None, card: Card) -> Card | None:
    """The current version, if it is later than this one."""
    current = current_version(reader, card)
    return current if current and current.created_at > card.created_at else None


def _later(versions: QuerySet[Card]) -> QuerySet[Card]:
    """For a subquery: those of these versions that follow the outer query's."""
    family = family_column(outer=True)
    return versions.filter(first_version=family, created_at__gt=OuterRef("created_at"))
