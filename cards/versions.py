"""A Card through its versions.

Each row of `Card` is one version, and never changes. The rows that share a `family` are one Card,
ordered by `created_at`. Its current version is the newest one that a reader may see, so the pair
that wrote an unpublished revision has another current version than everybody else.
"""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from cards.access import Reader, family_column, known_to, versions_in, visible_cards
from cards.changes import log_changes
from cards.models import Card, Visibility
from core.prepared import prepared
from pairs.models import Pair

_NOT_DECIDED = Q(held=True) | Q(undecided=True)


def is_current(reader: Reader) -> Q:
    """The condition on a version that the reader sees no later one."""
    return ~Q(Exists(_later(visible_cards(reader))))


def is_waiting() -> Q:
    """The condition on a version that it waits for its human's decision."""
    own_later = _later(Card.objects.filter(pair=OuterRef("pair"), retracted_at=None))
    return Q(held=True) | Q(~Exists(own_later), undecided=True)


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


def readable_version(card: Card) -> Card | None:
    """This version if everybody may still read it, and else the current public one."""
    is_readable = card.is_public and not (card.retracted_at or card.replaced)
    return card if is_readable else current_version(None, card)


def history_of(reader: Pair | None, card: Card) -> list[Card]:
    """Every version that the reader may know of, oldest first, loaded without its text."""
    versions = Card.objects.filter(versions_in([card.family]), known_to(reader))
    columns = ("first_version", "visibility", "held", "replaced", "disputed", "pair")
    times = ("created_at", "published_at", "retracted_at")
    return list(versions.select_related("pair").only(*columns, *times).order_by("created_at"))


def first_published_ids(cards: Collection[Card]) -> dict[UUID, UUID]:
    """Return by family the id of each Card's first published version.

    It stays the same through revisions, and unlike the family it is never the id of a private
    version.
    """
    published = Card.objects.filter(versions_in([card.family for card in cards]))
    newest_first = published.exclude(published_at=None).order_by("-created_at")
    return dict(newest_first.values_list(family_column(), "id"))


def settle_versions(families: Collection[UUID]) -> None:
    """Update earlier versions after a later one was stored, published, hidden or erased.

    Only the newest unpublished version goes on waiting for review, and an imported Card's earlier
    versions become visible to its pair alone. Call under the write lock.
    """
    if not families:
        return
    versions = Card.objects.filter(versions_in(families), retracted_at=None)
    public, own = Q(visibility=Visibility.PUBLIC), Q(pair=OuterRef("pair"))
    successors = _later(Card.objects.filter(retracted_at=None))
    outdated = versions.filter(Exists(successors.filter(public)), _NOT_DECIDED)
    outdated.update(held=False, undecided=False)
    overtaken = versions.filter(Exists(successors.filter(own, _NOT_DECIDED)), held=True)
    overtaken.update(held=False, undecided=True)

    # A colleague's revision replaces a version only while that revision is visible. The pair's own
    # replaces it for good, so hiding or retracting it does not bring back the text that it removed.
    shown = Q(hidden_at=None, retracted_at=None, pair__suspended_at=None)
    replacing = _later(Card.objects.filter(public, own | shown))
    imported = versions.filter(imported__isnull=False).values_list(family_column())
    earlier = versions.filter(public, versions_in(imported), replaced=False)
    _set_replaced(earlier.filter(Exists(replacing.filter(retracted_at=None))), True)
    _set_replaced(versions.filter(~Exists(replacing), replaced=True), False)


def _set_replaced(versions: QuerySet[Card], replaced: bool) -> None:
    if ids := list(versions.values_list("id", flat=True)):
        Card.objects.filter(id__in=ids).update(replaced=replaced)
        log_changes(ids)


def _later(versions: QuerySet[Card]) -> QuerySet[Card]:
    """For a subquery: those of these versions that follow the outer query's."""
    family = family_column(outer=True)
    return versions.filter(first_version=family, created_at__gt=OuterRef("created_at"))


@prepared
def families_of(version_ids: list[UUID]) -> QuerySet[Card, tuple[UUID, UUID]]:
    """Return the id of each of these versions with its family. It checks no access."""
    return Card.objects.filter(id__in=version_ids).values_list("id", family_column())
