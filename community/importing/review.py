"""What a human does with an import as a whole. No tool or API route may publish or take back."""

from collections.abc import Collection
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from cards.models import Card, Derivation, Visibility
from cards.publishing import publish_cards
from community.importing.models import Import, ImportedRecord
from community.withdrawal import retract_cards
from core.batches import BATCH, slices
from core.db import writing

# Of a large import's Cards, only so many a day reach the trail, feeds, inboxes and channels.
SHOWN_A_DAY = 2
SMALL = 5  # Cards of an import that is not large
AT_ONCE = BATCH  # Cards a transaction, so that other writers never wait long


def room_on_the_trail(source: Import, coming: int = 0) -> int:
    """How many more of its Cards need not be quiet, if `coming` are about to join it."""
    if source.rows.all()[: SMALL + 1].count() + coming <= SMALL:
        return SMALL
    day_ago = timezone.now() - timedelta(days=1)
    return SHOWN_A_DAY - source.rows.filter(shown_at__gte=day_ago).count()


def current_cards(source: Import) -> QuerySet[Card]:
    """Without those that are retracted, or that the pair has revised."""
    # Not correlated: SQLite would read all the pair's Cards again for each one.
    revisions = source.pair.cards.filter(
        derivation=Derivation.REVISED, derived_from__isnull=False, retracted_at=None
    )
    live = Card.objects.filter(import_row__source=source, retracted_at=None)
    return live.exclude(id__in=revisions.values("derived_from"))


def unpublished_cards(source: Import) -> QuerySet[Card]:
    return current_cards(source).filter(visibility=Visibility.PAIR, hidden_at=None)


def publish_import(
    source: Import, seen_at: datetime, chosen: Collection[UUID] | None = None
) -> int:
    """The chosen Cards, or all but drafts. None that came after the human looked at `seen_at`."""
    cards = unpublished_cards(source).filter(import_row__at__lte=seen_at)
    cards = cards.filter(import_row__draft=False) if chosen is None else cards.filter(id__in=chosen)
    count = 0
    oldest_first = list(cards.order_by("created_at").values_list("id", flat=True))
    for ids in slices(oldest_first, AT_ONCE):
        with writing():
            # Those that were stored and not published have taken no room.
            source.rows.filter(shown_at__isnull=False, card__published_at=None).update(
                shown_at=None
            )
            shown = ids[: max(0, room_on_the_trail(source))]
            source.rows.filter(card__in=shown).update(shown_at=timezone.now())
            Card.objects.filter(id__in=ids).update(quiet=True)
            Card.objects.filter(id__in=shown).update(quiet=False)
            count += len(publish_cards(source.pair, ids))
    return count


def retract_chosen(source: Import, chosen: Collection[UUID]) -> int:
    """With their earlier versions, which would otherwise come back. A later run leaves them out."""
    live = Card.objects.filter(import_row__source=source, retracted_at=None)
    found = list(live.filter(id__in=chosen).values_list("id", "derived_from"))
    count = len(found)
    while found:
        retract_cards(source.pair, [card_id for card_id, _ in found])
        earlier = live.filter(id__in=[card_id for _, card_id in found if card_id])
        found = list(earlier.values_list("id", "derived_from"))
    return count


def take_back(source: Import) -> None:
    """Retract every Card of the import and forget it, so that the source can be imported afresh.

    If it breaks off, the import is still listed, with the Cards that are left.
    """
    while True:
        with writing():
            ids = list(source.rows.values_list("card", flat=True)[:AT_ONCE])
            if not ids:
                Import.objects.filter(id=source.id).delete()
                return
            retract_cards(source.pair, ids)
            ImportedRecord.objects.filter(card__in=ids).delete()
            source.rows.filter(card__in=ids).delete()
