"""Taking a note's Cards from the public once the note has turned private."""

from collections.abc import Collection, Sequence

from django.db.models import QuerySet
from django.db.models.functions import Left

from cards.access import family_column, versions_in
from cards.models import Card, Visibility
from community.importing.models import Import, ImportedRecord
from community.importing.pending_card import PendingCard
from community.withdrawal import unpublish_cards
from core.batches import BATCH, slices
from pairgora_common.import_items import SHORT_HASH, page_key_of


def unpublish_drafts(source: Import, batch: Sequence[PendingCard]) -> None:
    """Unpublish every Card of each page that is a draft now, even if its new text is refused."""
    pages = set()
    for one in batch:
        if not (one.item.draft and one.key):
            continue
        records = source.records.none()
        if one.item.key not in pages:
            pages.add(one.item.key)
            records = source.records.filter(key__startswith=page_key_of(one.item.key))
        if one.moved_from:
            records |= source.records.filter(id=one.moved_from.id)
        one.outcome.made_private = _unpublish(source, records)


def unpublish_ignored(source: Import, hashes: Collection[str]) -> int:
    """Unpublish the Cards of the notes that git now ignores, and return how many were public."""
    pages = source.records.annotate(page=Left("key", 2 * SHORT_HASH)).values_list("id", "page")
    ids = [record_id for record_id, page in pages if page in hashes] if hashes else []
    batches = (source.records.filter(id__in=some) for some in slices(ids, BATCH))
    return sum(_unpublish(source, records) for records in batches)


def _unpublish(source: Import, records: QuerySet[ImportedRecord]) -> int:
    """Unpublish the records' Cards, and return how many were public.

    A Card that was a draft already stays as it is, since only its human can have published it.
    """
    turned = records.filter(card__import_row__draft=False, card__retracted_at=None)
    ids = list(turned.values_list("card", flat=True))
    if not ids:
        return 0
    versions = Card.objects.filter(versions_in(turned.values_list(family_column("card__"))))
    public = versions.filter(visibility=Visibility.PUBLIC, retracted_at=None, hidden_at=None)
    count = len({card.family for card in public})
    unpublish_cards(source.pair, ids)
    records.filter(card__in=ids).update(digest="")  # so that the same text can come back
    source.rows.filter(card__in=list(versions.values_list("id", flat=True))).update(draft=True)
    return count
