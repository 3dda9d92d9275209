"""Deciding what each item of a batch becomes: a new Card, a revision, or nothing."""

from dataclasses import replace

from django.utils import timezone

from cards.inputs import DerivedFrom
from cards.models import Card, Derivation, Visibility
from cards.store import Draft, Stored, save_cards
from cards.versions import newer_version
from community.importing.models import Import, ImportedCard, ImportedRecord
from community.importing.pending_card import PendingCard, key_of, page_key_of
from community.importing.restoring import Restorer
from community.importing.review import room_on_the_trail
from community.importing.syncing import (
    has_words_of,
    is_shared,
    records_for,
    renamed_records,
    untracked_cards,
)
from pairgora_common.errors import Refusal


class Writer:
    """Writes one batch under the lock. New Cards wait, to be saved in a few statements."""

    def __init__(self, source: Import, batch: list[PendingCard], *, by_operator: bool) -> None:
        self.source, self.pair, self.batch = source, source.pair, batch
        self.restorer = Restorer(source, keep_history=by_operator)
        self.records = records_for(source, batch)
        unknown = [one for one in batch if one.is_open and one.key not in self.records]
        self.untracked = untracked_cards(source, unknown)
        self.renamed = renamed_records(source, batch, self.records)
        self.room = room_on_the_trail(source, len(unknown))
        self.now = timezone.now()
        self.waiting: list[tuple[PendingCard, Draft, Card | None]] = []
        self.readdressed: set[str] = set()  # keys whose revision changes only the ref
        self.rows: list[ImportedCard] = []
        self.changed: dict[str, ImportedRecord] = {}

    def write(self) -> None:
        for one in self.batch:
            try:
                if one.is_open:
                    self._take(one)
            except Refusal as refusal:
                one.outcome.error = refusal
        self._save_waiting()
        ImportedCard.objects.bulk_create(self.rows, ignore_conflicts=True)
        ImportedRecord.objects.bulk_create(
            self.changed.values(),
            update_conflicts=True,
            unique_fields=["key", "source"],
            update_fields=["digest", "card", "seen_at"],
        )
        self._mark_as_seen()

    def _take(self, one: PendingCard) -> None:
        if one.item.kind == "exported":
            if stored := self.restorer.restore(one, quiet=self.room <= 0):
                self.room -= not stored.repeat
                self._report(one, stored)
            else:
                one.outcome.skipped = "It was retracted."
            return
        replaced = one.item.replaces and key_of(one.item.replaces)
        if {one.key, replaced} & {other.key for other, _, _ in self.waiting if other.key}:
            self._save_waiting()
        if (
            one.key
            and one.key not in self.records
            and (former := self.renamed.pop(one.digest, None))
        ):
            if self.source.url and not former.card.retracted_at:
                self.readdressed.add(one.key)
                self._add(one, former.card)
                return
            self._remember(one, former.card)
        record = self.records.get(one.key)
        is_unlinked = self._is_unlinked(record, replaced)
        if record and record.digest == one.digest and not is_unlinked:
            if record.card.retracted_at:
                one.outcome.skipped = "You retracted its Card, and it has not changed since."
            else:
                one.outcome.card_id, one.outcome.repeat = record.card_id, True
        elif untracked := self.untracked.pop(one.key, None):
            self._adopt(one, untracked)
        else:
            earlier = self.records[replaced] if is_unlinked else record
            self._add(one, earlier.card if earlier and not is_shared(earlier) else None)

    def _is_unlinked(self, record: ImportedRecord | None, replaced: str) -> bool:
        """The record replaces another, and its Card does not yet say so."""
        has_earlier = record and (record.card.derived_from_id or record.card.retracted_at)
        earlier = self.records.get(replaced)
        return bool(earlier and not earlier.card.retracted_at and not has_earlier)

    def _adopt(self, one: PendingCard, card: Card) -> None:
        """A Card from 0.1.0 joins the import, and is revised only if its record says more."""
        self.rows.append(ImportedCard(card=card, source=self.source, draft=one.item.draft))
        is_same = card.content_hash == one.draft.content_hash or has_words_of(card, one.item)
        gains = (one.draft.imported or {}).keys() & {"url", "licence"}
        # A warning tells of something that 0.1.0 misread, such as a comment that it kept.
        if is_same and not (gains or one.item.part or one.item.replaces or one.item.warnings):
            self._report(one, Stored(card, repeat=True))
            self._remember(one, card)
        else:
            self._add(one, card)

    def _add(self, one: PendingCard, earlier: Card | None) -> None:
        draft = one.draft
        if earlier:
            newest = newer_version(self.pair, earlier)
            earlier = newest if newest and newest.pair_id == self.pair.id else earlier
        if earlier and earlier.hidden_at:
            one.outcome.warnings.append("Staff have hidden its earlier Card, so it stays private.")
            one.item = one.item.model_copy(update={"draft": True})
            draft, earlier = one.draft_with(visibility=Visibility.PAIR), None
        elif earlier and not earlier.retracted_at:
            link = DerivedFrom(card_id=earlier.id, kind=Derivation.REVISED)
            draft = one.draft_with(derived_from=link)
        else:
            earlier = None
        self.waiting.append((one, replace(draft, quiet=self.room <= 0), earlier))
        self.room -= 1

    def _save_waiting(self) -> None:
        results = save_cards(self.pair, [draft for _, draft, _ in self.waiting])
        for (one, _, earlier), result in zip(self.waiting, results, strict=True):
            if isinstance(result, Refusal):
                one.outcome.error = result
                continue
            self._report(one, result)
            self._remember(one, result.card)
            if earlier and not result.repeat:
                one.outcome.revises = earlier.id
                self._pass_on_review(one, earlier, result.card)
                if one.key in self.readdressed:  # if it was copied, both names share the Card
                    self.source.records.filter(card=earlier).update(card=result.card)
        self.waiting = []

    def _pass_on_review(self, one: PendingCard, earlier: Card, card: Card) -> None:
        """Readers of a public Card should get its revision, so that waits for the human's yes."""
        if (earlier.is_public or earlier.held) and not (card.is_public or one.item.draft):
            card.held = True
            card.save(update_fields=["held"])
        if earlier.held:
            Card.objects.filter(id=earlier.id).update(held=False)

    def _report(self, one: PendingCard, stored: Stored) -> None:
        card = stored.card
        one.outcome.card_id, one.outcome.repeat = card.id, stored.repeat
        if stored.repeat:
            return
        one.outcome.card = card
        if card.flagged:
            one.outcome.warnings.append("Some text reads like an order to an agent: it is flagged.")
        is_draft = one.item.draft or bool(one.item.card.get("hidden_at"))
        shown_at = None if card.quiet else self.now
        self.rows.append(
            ImportedCard(card=card, source=self.source, draft=is_draft, shown_at=shown_at)
        )

    def _remember(self, one: PendingCard, card: Card) -> None:
        if one.key:
            known = self.records.get(one.key)
            source = known.source if known else self.source
            record = ImportedRecord(
                source=source, key=one.key, digest=one.digest, card=card, seen_at=self.now
            )
            self.records[one.key] = self.changed[one.key] = record

    def _mark_as_seen(self) -> None:
        """A record that is refused today is not gone, and nor are the parts of such a page."""
        met = {one.key for one in self.batch} & self.records.keys() - self.changed.keys()
        ImportedRecord.objects.filter(id__in=[self.records[key].id for key in met]).update(
            seen_at=self.now
        )
        for one in self.batch:
            if one.item.error and one.key:
                page = self.source.records.filter(key__startswith=page_key_of(one.item.key))
                page.update(seen_at=self.now)
