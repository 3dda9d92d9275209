"""Finding the Cards that a run's records already have, and those whose records are gone."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from datetime import datetime
from uuid import UUID

from django.db.models import F, QuerySet
from django.db.models.functions import Left

from cards.access import family_column
from cards.models import Card
from community.importing.models import Import, ImportedRecord
from community.importing.pending_card import PendingCard
from community.importing.similarity import Content, plain_words, title_in
from core.batches import BATCH, slices
from pairgora_common.import_items import (
    SHORT_HASH,
    Alignment,
    Item,
    Options,
    digest_of_words,
    key_of,
    page_key_of,
    short_hash,
)

# The share of its words that a note of the same name must have in common with a Card of 0.1.0.
ALIKE, ALIKE_WITH_ITS_TITLE = 0.8, 0.3
# If more records than this are missing, a new one is compared only with those of its title.
_ALL_COMPARED = 200


def records_for(source: Import, batch: Sequence[PendingCard]) -> dict[str, ImportedRecord]:
    """Return by key the records of the items, of their pages, and of what they replace.

    A universal key is looked for in all the pair's imports.
    """
    universal: dict[str, bool] = {}
    for one in batch:
        replaced = one.item.replaces and key_of(one.item.replaces)
        page = one.item.part and key_of(one.item.key)
        universal |= dict.fromkeys(filter(None, (one.key, replaced, page)), one.item.universal)
    records = ImportedRecord.objects.filter(key__in=universal).select_related("card", "source")
    return {
        record.key: record
        for record in records.defer("card__form_fields").filter(source__pair=source.pair)
        if record.source_id == source.id or universal[record.key]
    }


def renamed_records(
    source: Import, batch: Sequence[PendingCard], known: Container[str]
) -> dict[str, ImportedRecord]:
    """Return by digest the records that had the text of the batch's new ones under another name."""
    if source.is_in_first_run:
        return {}
    new = [one for one in batch if one.is_open and one.key and one.key not in known]
    records = source.records.filter(
        digest__in=[one.digest for one in new if not one.item.universal]
    )
    others = records.exclude(key__in=[one.key for one in batch]).select_related("card")
    return {record.digest: record for record in others}


def find_moves(source: Import, options: Options, new: Sequence[PendingCard]) -> None:
    """Set `moved_from` on each new note that is an edit of a record that the run lacks."""
    notes = [one for one in new if one.is_open and one.item.kind == "converted" and one.item.file]
    if source.is_in_first_run or not (options.listing and notes):
        return
    listed = set(re.findall(f".{{{SHORT_HASH}}}", options.listing))
    records = records_in_scope(source, options).filter(card__retracted_at=None)
    rows = list(records.values_list("id", "key", "card", Left("card__front", 140)))
    present = {card_id for _, key, card_id, _ in rows if short_hash(key) in listed}
    missing = {one: front for one, _, card_id, front in rows if card_id not in present}
    contents = [(one, Content.of_item(one.item)) for one in notes]
    if len(missing) > _ALL_COMPARED:
        titles = {content.title for _, content in contents}
        missing = {one: front for one, front in missing.items() if title_in(front) in titles}
    candidates = records.filter(id__in=list(missing)[:_ALL_COMPARED]).select_related("card")
    scored = [
        (likeness, one, record)
        for record, before in ((record, Content.of_card(record.card)) for record in candidates)
        for one, content in contents
        if (likeness := content.likeness(before))
    ]
    taken = set()
    for _, one, record in sorted(scored, key=lambda entry: -entry[0]):
        if one.moved_from is None and record.card_id not in taken:
            one.moved_from = record
            taken.add(record.card_id)


def records_in_scope(source: Import, options: Options) -> QuerySet[ImportedRecord]:
    """Return the records that the run reads: all, or those of its one note or its subfolder."""
    alignment = options.alignment or Alignment()
    if options.one_note:
        return source.records.filter(key__startswith=page_key_of(alignment.apply(options.one_note)))
    if alignment.there and not alignment.here:
        inside = f"{alignment.there}/"
        return source.records.filter(card__interior__provenance_origin__ref__startswith=inside)
    return source.records.all()


def would_be_gone(
    source: Import, options: Options, items: Iterable[Item], met: list[UUID]
) -> list[UUID]:
    """Return the Cards whose records a dry run lacked. `met` are the Cards that it reported."""
    keys, refused_pages = set(), set()
    for item in items:
        keys.add(key_of(options.path_of(item), item.part))
        if item.error:
            refused_pages.add(page_key_of(options.path_of(item)))
    kept: set[UUID] = set()
    for some in slices(met, BATCH):
        kept.update(Card.objects.filter(id__in=some).values_list(family_column(), flat=True))
    records = records_in_scope(source, options).filter(card__retracted_at=None)
    rows = records.order_by("id").values_list("key", "card", family_column("card__"))
    kept.update(family for key, _, family in rows if key in keys or key[:32] in refused_pages)
    return list(dict.fromkeys(card_id for _, card_id, family in rows if family not in kept))


def is_shared(record: ImportedRecord) -> bool:
    """Tell whether another record has this Card too, in which case an edit must not revise it."""
    return (
        _present()
        .filter(card=record.card_id)
        .exclude(source=record.source, key=record.key)
        .exists()
    )


def _present() -> QuerySet[ImportedRecord]:
    return ImportedRecord.objects.filter(seen_at__gte=F("source__read_at"))


def gone_since(source: Import, started: datetime) -> QuerySet[Card]:
    """Return the import's Cards whose records no run has met since then."""
    records = ImportedRecord.objects.filter(source=source)
    met = records.filter(seen_at__gte=started).values("card")
    unmet = records.filter(seen_at__lt=started).values("card")
    return Card.objects.filter(id__in=unmet, retracted_at=None).exclude(id__in=met)


def untracked_cards(source: Import, batch: Sequence[PendingCard]) -> dict[str, Card]:
    """Return by key the Cards that 0.1.0 made of these records. It kept only a record's name."""
    named = {one.item.key: one for one in reversed(batch) if one.item.words or one.item.universal}
    if not named:
        return {}
    cards = source.pair.cards.filter(
        created_at__lt=source.created_at,
        model_base="",
        imported__isnull=True,
        import_row=None,
        interior__provenance_origin__ref__in=list(named),
    )
    candidates = defaultdict(list)
    for card in cards.select_related("interior").order_by("-created_at"):
        candidates[(card.interior.provenance_origin or {})["ref"]].append(card)
    found = {}
    for name, same_name in candidates.items():
        one = named[name]
        alike = [card for card in same_name if one.item.universal or _is_alike(card, one.item)]
        if unchanged_first := [card for card in same_name if has_words_of(card, one.item)] + alike:
            found[one.key] = unchanged_first[0]
    return found


def has_words_of(card: Card, item: Item) -> bool:
    return _has_title_of(card, item) and item.words == digest_of_words(card.form_fields.values())


def _has_title_of(card: Card, item: Item) -> bool:
    """Look for the title in the whole front, as an entry has its page's title at the end."""
    title = "".join(plain_words(card.title))
    return title in "".join(plain_words(str(item.card.get("front"))))


def _is_alike(card: Card, item: Item) -> bool:
    """Tell an edited note from another source's note of the same name."""
    before = set(plain_words(" ".join([card.front, *card.form_fields.values()])))
    fields = item.card.get("form_fields")
    texts = [item.card.get("front"), *(fields.values() if isinstance(fields, dict) else ())]
    after = set(plain_words(" ".join(map(str, texts))))
    shared = len(before & after) / max(1, min(len(before), len(after)))
    return shared >= (ALIKE_WITH_ITS_TITLE if _has_title_of(card, item) else ALIKE)
