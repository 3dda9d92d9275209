"""Taking a note's Cards from the public once the note has turned private."""

from collections.abc import Collection, Sequence

from django.db.models import QuerySet
from django.db.models.functions import Left

from cards.access import family_column, versions_in
from cards.models import Card
from community.importing.models import Import, ImportedRecord
from community.importing.pending_card import PendingCard
from community.retraction import unpublish_cards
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
        one.result.made_private = _unpublish(source, records)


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
    families = records.values_list(family_column("card__"))
    standing = Card.objects.filter(versions_in(families), retracted_at=None)
    # The public version decides: a record's own may be a draft, or a revision that was declined.
    imported = standing.filter(import_row__isnull=False).select_related("import_row")
    in_order = sorted(imported, key=lambda card: (card.is_public, card.created_at))
    deciding = {card.family: card for card in in_order}
    turned = [card for card in deciding.values() if not card.import_row.draft]
    if not turned:
        return 0
    versions = list(standing.filter(versions_in([card.family for card in turned])))
    unpublish_cards(source.pair, [card.id for card in turned])
    records.filter(card__in=versions).update(digest="")  # so that the same text can come back
    source.rows.filter(card__in=versions).update(draft=True)
    return len({card.family for card in versions if card.is_public and not card.hidden_at})
