"""A run of an import: its start, its batches, each in a short transaction, and its end."""

from collections.abc import Collection, Sequence
from datetime import datetime
from urllib.parse import quote

from django.db import transaction
from django.utils import timezone

from cards.models import Card, CardSymptom
from cards.projects import project_warnings
from community.importing.locating import locate, source_for
from community.importing.managing import unpublished_cards
from community.importing.models import Import, ImportedRecord
from community.importing.pending_card import ItemResult, PendingCard
from community.importing.syncing import find_moves, gone_since, records_for, records_in_scope
from community.importing.to_card import url_of
from community.importing.unpublishing import unpublish_drafts, unpublish_ignored
from community.importing.writer import BatchWriter
from core.db import writing
from core.links import absolute_url
from pairgora_common.errors import Refusal
from pairgora_common.import_items import Ending, Gone, Item, Options
from pairgora_common.secrets.checks import privacy_warnings
from pairs.accounts import require_active
from pairs.models import Pair

GONE_LISTED = 1_000


def store_items(
    pair: Pair,
    options: Options,
    items: Sequence[Item],
    *,
    by_operator: bool = False,
    read_at: datetime | None = None,
) -> list[ItemResult]:
    """Store a batch with the checks of `store`. It is safe to repeat, so a run can start again.

    `read_at` is when the items were read, if that was not just now.
    """
    if options.alignment is None:  # a client of 0.2.0 does not locate its run first
        options = locate(pair, options, items)
    source = source_for(pair, options)
    batch = [
        PendingCard(_within(source, item, options), source, publish=options.publish)
        for item in items
    ]
    known = records_for(source, batch)
    for one in batch:
        _check(one, known.get(one.key))
    find_moves(source, options, [one for one in batch if one.key not in known])
    with writing():
        pair.refresh_from_db()
        require_active(pair)
        source = source_for(pair, options)  # another run may have made it meanwhile
        source.save()
        unpublish_drafts(source, batch)
        BatchWriter(
            source, batch, by_operator=by_operator, read_at=read_at or timezone.now()
        ).write()
        results = [one.result for one in batch]
        _describe(results)
        transaction.set_rollback(options.dry_run)
    return results


def end_run(
    pair: Pair, options: Options, started: datetime, ignored: Collection[str] = ()
) -> Ending:
    """Close a run that was not dry, and report what the source has lost.

    `ignored` are the `ignored_hashes` of the notes that were not read because git ignores them.
    """
    with writing():
        source = source_for(pair, options)
        saved = Import.objects.filter(id=source.id)
        if not (source.rows.exists() or source.records.exists()):
            saved.delete()
            return Ending(page="", unpublished=0, made_private=0, gone_count=0, gone=[])
        made_private = unpublish_ignored(source, set(ignored))
        unread = source.records.exclude(id__in=records_in_scope(source, options))
        unread.filter(seen_at__gte=source.read_at, seen_at__lt=started).update(seen_at=started)
        met = source.records.filter(seen_at__gte=started).values("card")
        source.records.filter(seen_at__lt=started, card__in=met).delete()  # they were renamed
        if source.is_in_first_run or started > source.read_at:
            saved.update(read_at=started)
    gone = gone_since(source, started)
    listed = gone.select_related("interior").order_by("created_at")[:GONE_LISTED]
    return Ending(
        page=absolute_url(source.get_absolute_url()),
        unpublished=unpublished_cards(source).count(),
        made_private=made_private,
        gone_count=gone.count(),
        gone=[Gone(gone=record_name(card), card_id=str(card.id)) for card in listed],
    )


def record_name(card: Card) -> str:
    """Return the path of the record that a Card was made of, or else the Card's title."""
    return str((card.interior.provenance_origin or {}).get("ref") or card.title)


def _within(source: Import, item: Item, options: Options) -> Item:
    """Return the item with the import's project, and with its path in the import."""
    card = dict(item.card)
    if card and source.project is not None:
        card.pop("project", None)
        card |= {"project": source.project} if source.project else {}
    path, link = options.path_of(item), item.link
    if path != item.key and card:
        card["provenance_origin"] = {"kind": "own_work", "ref": f"{path}#{item.part}".rstrip("#")}
        link = quote(path) + "".join(link.partition("#")[1:])
    if options.url and any(options.alignment or ()):  # it is the address of what this run reads
        link = url_of(item, options.url)
    return item.model_copy(update={"card": card, "key": path, "link": link})


def _check(one: PendingCard, record: ImportedRecord | None) -> None:
    """Check a new or changed item before the write lock is taken, as checking is the slow part."""
    if not one.is_open or (record and record.digest == one.digest):
        return
    try:
        if one.item.kind == "exported" and one.origin.retracted_at:
            return
        draft = one.draft
        if one.item.kind == "converted":
            one.result.warnings += privacy_warnings(draft.shown)
    except Refusal as refusal:
        one.result.error = refusal


def _describe(results: list[ItemResult]) -> None:
    """Add what only the stored Cards show: whether the hook can recognise each, and its project."""
    symptoms = CardSymptom.objects.filter(card__in=[one.card_id for one in results if one.card_id])
    recognisable = set(symptoms.values_list("card", flat=True))
    for one in results:
        one.recognisable = one.card_id in recognisable
        if one.card and one.card.project:
            one.warnings += project_warnings(one.card, one.card.project)
