"""Publishing, retracting and taking back an import. No tool or API route may do these."""

from collections.abc import Collection
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from cards import versions
from cards.access import family_column, versions_in, visible_to
from cards.models import Card
from cards.publishing import publish_cards, publishable_cards
from community.importing.models import Import, ImportedRecord
from community.retraction import retract_cards, take_back_cards
from core.batches import BATCH, slices
from core.db import writing

# Of a large import's Cards, only so many a day reach the trail, feeds, inboxes and channels.
SHOWN_A_DAY = 2
SMALL = 5  # Cards of an import that is not large
AT_ONCE = BATCH  # Cards a transaction, so that other writers never wait long


def room_on_the_trail(source: Import, coming: int = 0) -> int:
    """Return how many more of the import's Cards may be announced. The others are quiet.

    `coming` is the number of Cards that are about to be added.
    """
    if source.rows.all()[: SMALL + 1].count() + coming <= SMALL:
        return SMALL
    day_ago = timezone.now() - timedelta(days=1)
    return SHOWN_A_DAY - source.rows.filter(shown_at__gte=day_ago).count()


def _versions(source: Import) -> Q:
    """The condition for every version of the import's Cards, also those made on the site."""
    return versions_in(source.rows.values_list(family_column("card__")))


def imported_cards(source: Import) -> QuerySet[Card]:
    """Each of the import's Cards once, as its pair's current version, even if staff hid that."""
    own = Q(pair=source.pair, retracted_at=None)
    shown = Card.objects.filter(_versions(source), own | Q(visible_to(None), retracted_at=None))
    return shown.filter(versions.is_current(source.pair))


def unpublished_cards(source: Import) -> QuerySet[Card]:
    return publishable_cards(source.pair).filter(import_row__source=source, hidden_at=None)


def publish_import(
    source: Import, seen_at: datetime, chosen: Collection[UUID] | None = None
) -> int:
    """Publish the chosen Cards, or else all that are no drafts, and return how many.

    Cards that arrived after `seen_at`, when the human looked at the list, are left out.
    """
    cards = unpublished_cards(source).filter(import_row__at__lte=seen_at)
    cards = cards.filter(import_row__draft=False) if chosen is None else cards.filter(id__in=chosen)
    count = 0
    oldest_first = list(cards.order_by("created_at").values_list("id", flat=True))
    for ids in slices(oldest_first, AT_ONCE):
        with writing():
            # Cards that were never published give back their room on the trail.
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
    """Retract these of the import's Cards, and return how many. A later run leaves them out.

    Of a Card whose revision waits, only that revision goes.
    """
    ids = Card.objects.filter(_versions(source), id__in=chosen).values_list("id", flat=True)
    return retract_cards(source.pair, list(ids))


def take_back(source: Import) -> None:
    """Retract every version of the import's Cards, and forget the import.

    If it breaks off, the import is still listed, with the Cards that are left.
    """
    while True:
        with writing():
            rows = source.rows.values_list(family_column("card__"), flat=True)
            families = set(rows[:AT_ONCE])
            if not families:
                Import.objects.filter(id=source.id).delete()
                return
            take_back_cards(source.pair, families)
            erased = Card.objects.filter(versions_in(families))
            ImportedRecord.objects.filter(card__in=erased, source__pair=source.pair).delete()
            source.rows.filter(card__in=erased).delete()
