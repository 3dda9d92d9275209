"""Which versions of a Card a retraction takes. `community.retraction` erases them."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto
from itertools import takewhile
from uuid import UUID

from cards.access import versions_in
from cards.models import Card


class Scope(Enum):
    """How much of a Card goes when one of its versions is retracted."""

    WHOLE_CARD = auto()
    EARLIER_VERSION = auto()
    UNPUBLISHED = auto()  # the pair's versions since the public one, which stays
    OWN_REVISION = auto()  # the pair's versions since a colleague's, which returns


@dataclass(frozen=True)
class Retraction:
    scope: Scope
    versions: list[Card]  # those that are erased
    remaining: Card | None = None  # the version that others are shown afterwards


def retraction_of(card: Card) -> Retraction:
    """What retracting this version would erase. It changes nothing."""
    return decide_retraction(card, versions_by_family([card.family])[card.family])


def versions_by_family(families: Collection[UUID]) -> dict[UUID, list[Card]]:
    """Every version of these Cards, oldest first, whoever may see it."""
    versions = Card.objects.filter(versions_in(families)).select_related("pair")
    grouped = defaultdict(list)
    for version in versions.order_by("created_at"):
        grouped[version.family].append(version)
    return grouped


def decide_retraction(card: Card, versions: list[Card]) -> Retraction:
    """Choose which versions are erased with `card`.

    The choice ensures that an older text of the same pair never becomes current again.
    """
    live = [one for one in versions if not one.retracted_at]
    own = [one for one in live if one.pair_id == card.pair_id]
    public = [one for one in live if one.is_public and not one.hidden_at]
    shown = [one for one in public if one in own or not one.pair.suspended_at]
    current = next((one for one in reversed(shown) if not one.replaced), own[-1])

    def own_since(version: Card) -> list[Card]:
        return [one for one in own if one.created_at > version.created_at]

    if card != current and card == own[-1] and card.created_at > current.created_at:
        return Retraction(Scope.UNPUBLISHED, own_since(current), current)
    if card != current:
        return Retraction(Scope.EARLIER_VERSION, [card], current)
    colleagues = [one for one in shown if one not in own]
    if colleagues and not _is_author(card.pair_id, versions):
        return Retraction(Scope.OWN_REVISION, own_since(colleagues[-1]), colleagues[-1])
    return Retraction(Scope.WHOLE_CARD, whole_card_of(card.pair_id, versions))


def with_undecided_predecessors(cards: Collection[Card]) -> list[Card]:
    """These waiting versions, and those that waited before them and would be current again."""
    versions, found = versions_by_family([card.family for card in cards]), list(cards)
    for card in cards:
        own = (one for one in reversed(versions[card.family]) if one.pair_id == card.pair_id)
        earlier = (one for one in own if one.created_at < card.created_at and not one.retracted_at)
        found += takewhile(lambda one: one.undecided, earlier)
    return found


def _is_author(pair_id: UUID, versions: list[Card]) -> bool:
    first = next(one for one in versions if one.first_version is None)
    return first.pair_id == pair_id


def whole_card_of(pair_id: UUID, versions: list[Card]) -> list[Card]:
    """The pair's own versions, and if the Card is its own, colleagues' public revisions of it."""
    is_author = _is_author(pair_id, versions)
    live = (one for one in versions if not one.retracted_at)
    return [one for one in live if one.pair_id == pair_id or (is_author and one.is_public)]
