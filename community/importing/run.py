"""Storing items as one pair's Cards, with the checks of `store`, a short transaction at a time."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction

from cards.models import Card
from community.importing.models import Import, ImportedRecord
from community.importing.pending_card import ItemResult, PendingCard, page_key_of
from community.importing.review import unpublished_cards
from community.importing.syncing import (
    gone_since,
    records_for,
    source_for,
)
from community.importing.writer import Writer
from core.db import writing
from core.links import absolute_url
from pairgora_common.errors import Refusal
from pairgora_common.import_items import Ending, Gone, Item, Options
from pairgora_common.secrets.checks import privacy_warnings
from pairs.accounts import require_active
from pairs.models import Pair

GONE_LISTED = 1_000


def store_items(
    pair: Pair, options: Options, items: Sequence[Item], *, by_operator: bool = False
) -> list[ItemResult]:
    """An outcome for each item. It is safe to repeat, so a broken run can start again."""
    source = source_for(pair, options, items)
    batch = [PendingCard(item, source, publish=options.publish) for item in items]
    known = records_for(source, batch)
    for one in batch:
        _check(one, known.get(one.key))
    with writing():
        pair.refresh_from_db()
        require_active(pair)
        source = source_for(pair, options, items)  # another run may have made it meanwhile
        source.save()
        Writer(source, batch, by_operator=by_operator).write()
        transaction.set_rollback(options.dry_run)
    return [one.outcome for one in batch]


def end_run(pair: Pair, options: Options, started: datetime) -> Ending:
    """After the last batch of a run that was not dry: what the source has lost."""
    with writing():
        source = source_for(pair, options)
        saved = Import.objects.filter(id=source.id)
        if not (source.rows.exists() or source.records.exists()):
            saved.delete()
            return Ending(page="", unpublished=0, gone_count=0, gone=[])
        if options.one_note:
            others = source.records.exclude(key__startswith=page_key_of(options.one_note))
            others.filter(seen_at__gte=source.read_at).update(seen_at=started)
        met = source.records.filter(seen_at__gte=started).values("card")
        source.records.filter(seen_at__lt=started, card__in=met).delete()  # they were renamed
        saved.update(read_at=started)
    gone = gone_since(source, started)
    listed = gone.order_by("created_at").values_list("id", "interior__provenance_origin", "front")
    return Ending(
        page=absolute_url(source.get_absolute_url()),
        unpublished=unpublished_cards(source).count(),
        gone_count=gone.count(),
        gone=[
            Gone(gone=(origin or {}).get("ref") or Card(front=front).title, card_id=str(card_id))
            for card_id, origin, front in listed[:GONE_LISTED]
        ],
    )


def _check(one: PendingCard, record: ImportedRecord | None) -> None:
    """An unchanged record is not checked again, which makes a second run quick."""
    if not one.is_open or (record and record.digest == one.digest):
        return
    try:
        if one.item.kind == "exported" and one.origin.retracted_at:
            return
        draft = one.draft
        if one.item.kind == "converted":
            one.outcome.warnings += privacy_warnings(draft.shown)
    except Refusal as refusal:
        one.outcome.error = refusal
