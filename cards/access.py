"""Which Cards a reader may see. Everything that shows a Card goes through here."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet, UUIDField
from django.db.models.functions import Coalesce

from cards.models import Card, Visibility
from core.prepared import prepared
from pairgora_common.errors import Refusal, not_found
from pairs.accounts import is_team_site
from pairs.models import Pair

# A pair, or its id in a prepared query. None is a stranger.
Reader = Pair | UUID | None


def family_column(via: str = "", *, outer: bool = False) -> Coalesce:
    """`Card.family` in SQL. With `outer` it is that of the enclosing query's row."""
    column = OuterRef if outer else F
    return Coalesce(column(f"{via}first_version"), column(f"{via}id"), output_field=UUIDField())


def versions_in(families: Iterable[UUID] | QuerySet[Any, Any], via: str = "") -> Q:
    """The condition for every version of these Cards, whoever may see it."""
    return Q(**{f"{via}id__in": families}) | Q(**{f"{via}first_version__in": families})


def visible_to(reader: Reader, via: str = "") -> Q:
    """The condition on a version that the reader may read it. Its tombstone passes too.

    With `via="card__"` it is a condition on a row that points at the version.
    """
    return _public_or_own(reader, via, visibility=Visibility.PUBLIC, replaced=False)


def known_to(reader: Reader, via: str = "") -> Q:
    """The condition on a version that the reader may know of it and read the notes on it.

    It is wider than `visible_to`: it holds for every version that was ever published.
    """
    return _public_or_own(reader, via, published_at__isnull=False) | visible_to(reader, via)


def _public_or_own(reader: Reader, via: str, **public: object) -> Q:
    allowed = Q(**{f"{via}{name}": value for name, value in public.items()})
    allowed &= Q(**{f"{via}pair__suspended_at": None})
    if reader is not None:
        allowed |= Q(**{f"{via}pair": reader})
    return allowed & Q(**{f"{via}hidden_at": None})


def has_visible_version(reader: Reader, via: str = "") -> Q:
    """The condition on a version that the reader may read it or another version of its Card."""
    family = family_column(via, outer=True)
    itself = visible_to(reader, via) & Q(**{f"{via}retracted_at": None})
    versions = visible_cards(reader).filter(Q(id=family) | Q(first_version=family))
    return itself | Q(Exists(versions))


def cards_and_tombstones(reader: Reader) -> QuerySet[Card]:
    """The versions that the reader may see, also retracted ones, which lineage shows."""
    return Card.objects.filter(visible_to(reader)).select_related("pair")


def visible_cards(reader: Reader) -> QuerySet[Card]:
    """Public Cards and the reader's own."""
    return cards_and_tombstones(reader).filter(retracted_at=None)


def cards_for_staff() -> QuerySet[Card]:
    """The Cards whose text staff may read: the public ones, also those that are hidden."""
    return Card.objects.filter(visibility=Visibility.PUBLIC, replaced=False)


def get_card(reader: Pair | None, card_id: UUID, field: str | None = "card_id") -> Card:
    """Return the version with this id, or the current one if that was replaced.

    Raises the same 404 whether the Card is missing or merely not for this reader.
    """
    reader_id, card_id = reader.id if reader else None, UUID(str(card_id))
    for card in _card_for(reader_id, card_id) or _replacement_for(reader_id, card_id):
        return card
    raise not_found("Card", field)


@prepared
def _card_for(reader_id: UUID | None, card_id: UUID) -> QuerySet[Card]:
    return visible_cards(reader_id).filter(id=card_id)


@prepared
def _replacement_for(reader_id: UUID | None, card_id: UUID) -> QuerySet[Card]:
    family = Card.objects.filter(id=card_id, replaced=True).values_list(family_column())
    return visible_cards(reader_id).filter(versions_in(family)).order_by("-created_at")[:1]


def get_card_or_tombstone(reader: Pair | None, card_id: UUID) -> Card:
    """Like `get_card`, for pages, which also show that a version was retracted."""
    try:
        return get_card(reader, card_id, field=None)
    except Refusal:
        if tombstone := cards_and_tombstones(reader).filter(id=card_id).first():
            return tombstone
        raise


def get_own_card(pair: Pair, card_id: UUID) -> Card:
    """Return one of the pair's own Cards, even if staff have hidden it."""
    card = pair.cards.filter(id=card_id).first()
    if card is None:
        raise not_found("Card")
    if card.retracted_at:
        message = "This Card has been corrected or retracted meanwhile; see your Cards on My pair."
        raise Refusal(404, "not_found", message)
    return card


def may_revise(pair: Pair | None, card: Card) -> bool:
    """Say whether the Card is the pair's own, or on a team's site a colleague's public one."""
    if pair is None:
        return False
    among_colleagues = is_team_site() and not pair.is_guest
    return card.pair_id == pair.id or (among_colleagues and card.is_public)


def on_visible_card(reader: Reader) -> Q:
    """The condition on a note or symptom that the reader may see its `card`'s notes.

    They stay visible for as long as any version of the Card does.
    """
    return known_to(reader, "card__") & has_visible_version(reader, "card__")
