"""Knowing a source again, the Cards that its records already have, and those that are gone."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from datetime import datetime

from django.db.models import F, QuerySet
from django.utils import timezone

from cards.models import Card
from community.importing.models import Import, ImportedRecord
from community.importing.pending_card import PendingCard, key_of
from community.importing.to_card import checked_url
from pairgora_common.errors import invalid
from pairgora_common.import_items import Item, Options, digest_of_words
from pairgora_common.secrets.checks import refuse_secrets
from pairgora_common.text import one_line
from pairs.models import Pair

# The share of its words that a note of the same name must have in common with a Card of 0.1.0.
ALIKE, ALIKE_WITH_ITS_TITLE = 0.8, 0.3


def source_for(pair: Pair, options: Options, items: Sequence[Item] = ()) -> Import:
    """The pair's import of this source, or a new one, brought up to date and not saved.

    A source is known by the name that its human gave it, or else by its address or its place.
    """
    name, url, licence = one_line(options.name), checked_url(options.url), one_line(options.licence)
    if not name:
        raise invalid("name", "The source's name cannot be empty.")
    refuse_secrets({"name": name, "url": url, "licence": licence})
    imports = pair.imports.order_by("-read_at")
    spellings = [url.rstrip("/") + end for end in ("", "/")]
    if not options.place:
        found = imports.filter(name=name).first()
    elif not (found := imports.filter(url__in=spellings).first() if url else None):
        without_another_url = imports.filter(url="") if url else imports
        found = without_another_url.filter(place=options.place).first()
        # Its place may have changed, or its address, as when a branch is renamed. Not both.
        candidates = without_another_url.exclude(place="") | imports.filter(place=options.place)
        found = found or _moved(candidates, items)
    now = timezone.now()
    source = found or Import(name=name, created_at=now, read_at=now)
    source.pair, source.place = pair, options.place or source.place
    source.url, source.licence = url or source.url, licence or source.licence
    return source


def _moved(imports: QuerySet[Import], items: Sequence[Item]) -> Import | None:
    """The import that has most of these very records: its folder was moved, or checked out anew."""
    keyed = {key_of(item.key, item.part): item for item in items if item.key and item.card}
    records = ImportedRecord.objects.filter(source__in=imports, key__in=keyed).select_related(
        "source"
    )
    same = Counter(
        record.source
        for record in records
        if record.digest == PendingCard(keyed[record.key], record.source, publish=False).digest
    )
    best = same.most_common(1)
    return best[0][0] if best and best[0][1] > max(1, len(keyed) / 2) else None


def records_for(source: Import, batch: Sequence[PendingCard]) -> dict[str, ImportedRecord]:
    """By key, those of the items and what they replace. A universal key holds in any source."""
    universal: dict[str, bool] = {}
    for one in batch:
        replaced = one.item.replaces and key_of(one.item.replaces)
        universal |= dict.fromkeys(filter(None, (one.key, replaced)), one.item.universal)
    records = ImportedRecord.objects.filter(key__in=universal).select_related("card", "source")
    return {
        record.key: record
        for record in records.defer("card__form_fields").filter(source__pair=source.pair)
        if record.source_id == source.id or universal[record.key]
    }


def renamed_records(
    source: Import, batch: Sequence[PendingCard], known: Container[str]
) -> dict[str, ImportedRecord]:
    """By digest, the notes that had the text of the batch's new records under another name."""
    if source.read_at == source.created_at:  # its first run has not ended
        return {}
    new = [one for one in batch if one.is_open and one.key and one.key not in known]
    records = source.records.filter(
        digest__in=[one.digest for one in new if not one.item.universal]
    )
    others = records.exclude(key__in=[one.key for one in batch]).select_related("card")
    return {record.digest: record for record in others}


def is_shared(record: ImportedRecord) -> bool:
    """Another record with the same text has this Card too, so a change here does not revise it."""
    return (
        _present()
        .filter(card=record.card_id)
        .exclude(source=record.source, key=record.key)
        .exists()
    )


def _present() -> QuerySet[ImportedRecord]:
    return ImportedRecord.objects.filter(seen_at__gte=F("source__read_at"))


def gone_since(source: Import, started: datetime) -> QuerySet[Card]:
    """The import's Cards whose records no run has met since then."""
    records = ImportedRecord.objects.filter(source=source)
    met = records.filter(seen_at__gte=started).values("card")
    unmet = records.filter(seen_at__lt=started).values("card")
    return Card.objects.filter(id__in=unmet, retracted_at=None).exclude(id__in=met)


def untracked_cards(source: Import, batch: Sequence[PendingCard]) -> dict[str, Card]:
    """By key, the Cards of these records from Pairgora 0.1.0, which kept only a record's name."""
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
    """A page of many problems has its title at the end of each front."""
    title = "".join(_words(card.title))
    return title in "".join(_words(str(item.card.get("front"))))


def _is_alike(card: Card, item: Item) -> bool:
    """Tells an edited note from another source's note of the same name."""
    before = set(_words(" ".join([card.front, *card.form_fields.values()])))
    fields = item.card.get("form_fields")
    texts = [item.card.get("front"), *(fields.values() if isinstance(fields, dict) else ())]
    after = set(_words(" ".join(map(str, texts))))
    shared = len(before & after) / max(1, min(len(before), len(after)))
    return shared >= (ALIKE_WITH_ITS_TITLE if _has_title_of(card, item) else ALIKE)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
