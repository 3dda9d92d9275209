"""Duplicates: a Card that is folded into another leads to that one, and leaves the lists.

The fold holds only for a reader who may see the other Card. `community.marking_duplicates` says who
may mark one.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from cards.access import (
    Reader,
    family_column,
    get_card,
    has_visible_version,
    versions_in,
    visible_cards,
)
from cards.changes import log_changes
from cards.models import Card, Duplicate
from cards.versions import current_cards, current_versions, families_of
from core.batches import slices
from core.prepared import prepared
from pairs.models import Pair

MAX_DUPLICATES = 50  # shown with one Card
_MARKS_AT_ONCE = 256


def is_folded(reader: Reader) -> Q:
    """The condition on a version that its Card is a duplicate of one that the reader may see."""
    original = OuterRef("original")
    shown = visible_cards(reader).filter(Q(id=original) | Q(first_version=original))
    return Q(Exists(Duplicate.objects.filter(Exists(shown), card=family_column(outer=True))))


def listed_cards(reader: Reader) -> QuerySet[Card]:
    """The Cards that lists and counts show: current versions, and no duplicates."""
    return current_cards(reader).filter(~is_folded(reader))


def originals_of(reader_id: UUID | None, cards: Sequence[Card]) -> dict[UUID, Card]:
    """By family, the Card that each duplicate among these leads to."""
    marks = dict(_originals([card.family for card in cards]))
    originals = current_versions(reader_id, list(marks.values()))
    return {family: originals[other] for family, other in marks.items() if other in originals}


@prepared
def _originals(families: list[UUID]) -> QuerySet[Duplicate, tuple[UUID, UUID]]:
    return Duplicate.objects.filter(card__in=families).values_list("card", "original")


def original_of(reader: Pair | None, card: Card) -> Card | None:
    """The Card that this one leads to, if it is a duplicate."""
    return originals_of(reader.id if reader else None, [card]).get(card.family)


def follow_card(reader: Pair | None, card_id: UUID, field: str | None = "card_id") -> Card:
    """Like `get_card`, but a duplicate's id leads to the Card that it is folded into."""
    card = get_card(reader, card_id, field)
    return original_of(reader, card) or card


def cards_to_show(reader: Pair | None, version_ids: Collection[UUID]) -> dict[UUID, Card]:
    """For each version that matched, its Card's current version, or the Card that it leads to."""
    reader_id = reader.id if reader else None
    family_of = dict(families_of(list(version_ids)))
    current = current_versions(reader_id, list(family_of.values()))
    current |= originals_of(reader_id, list(current.values()))
    return {one: current[family] for one, family in family_of.items() if family in current}


@prepared
def folded_into(
    reader_id: UUID | None, families: list[UUID]
) -> QuerySet[Duplicate, tuple[UUID, UUID]]:
    """Each duplicate of these Cards that the reader may see, as its family and the original's."""
    marks = Duplicate.objects.filter(
        has_visible_version(reader_id, "card__"), original__in=families
    )
    return marks.order_by("at").values_list("card", "original")


def duplicates_of(reader: Pair | None, card: Card) -> list[Card]:
    """The Cards that are folded into this one, each as its current version."""
    reader_id = reader.id if reader else None
    families = [family for family, _ in folded_into(reader_id, [card.family])][:MAX_DUPLICATES]
    current = current_versions(reader_id, families)
    return [current[family] for family in families if family in current]


@dataclass(frozen=True)
class Marks:
    """Which of a pair's Cards duplicate which. Keys are families, values current versions."""

    duplicate_of: dict[UUID, UUID] = field(default_factory=dict)
    duplicates: dict[UUID, list[UUID]] = field(default_factory=dict)


def marks_of(pair: Pair) -> Marks:
    """The marks on the pair's own Cards, from both ends, for its export."""
    marks, own = Marks(), Duplicate.objects.filter(card__pair=pair)
    for links in slices(list(own.values_list("card", "marked_as")), _MARKS_AT_ONCE):
        current = current_versions(pair.id, [family for link in links for family in link])
        for family, other in links:
            if family in current and other in current:
                marks.duplicate_of[family] = current[other].id
                marks.duplicates.setdefault(other, []).append(current[family].id)
    return marks


# Call the functions below under the write lock.


def leads_to(card: Card, other: Card) -> bool:
    """Whether following the marks from `card` reaches `other`, or starts there."""
    family: UUID | None = card.family
    while family and family != other.family:
        family = Duplicate.objects.filter(card=family).values_list("marked_as", flat=True).first()
    return family is not None


def fold(card: Card, other: Card) -> None:
    """Record that `card` duplicates `other`, in place of any earlier mark on it."""
    unfold([card.family])
    end = dict(_originals([other.family])).get(other.family, other.family)
    Duplicate.objects.create(card_id=card.family, marked_as_id=other.family, original_id=end)
    Duplicate.objects.filter(original=card.family).update(original=end)
    _tell_search([card.family, end])


def unfold(families: Collection[UUID]) -> None:
    """Remove the marks on these Cards. Their own duplicates stay with them."""
    _remove(Duplicate.objects.filter(card__in=families))


def forget_duplicates(retracted: Collection[UUID]) -> None:
    """Remove the marks from and to Cards that have no version left."""
    _remove(Duplicate.objects.filter(Q(card__in=retracted) | Q(marked_as__in=retracted)))


def _remove(marks: QuerySet[Duplicate]) -> None:
    """Delete these marks, and work out anew where the remaining ones lead."""
    removed = dict(marks.values_list("card", "original"))
    if not removed:
        return
    marks.delete()
    others = {
        mark.card_id: mark for mark in Duplicate.objects.filter(original__in=removed.values())
    }
    for mark in others.values():
        mark.original_id = mark.marked_as_id
        while mark.original_id in others:
            mark.original_id = others[mark.original_id].marked_as_id
    Duplicate.objects.bulk_update(others.values(), ["original"])
    _tell_search([*removed, *removed.values()])


def _tell_search(families: Collection[UUID]) -> None:
    current = current_cards(None).filter(versions_in(families)).values_list("id", flat=True)
    log_changes({*current, *families})  # the first versions stand for the private Cards
