"""Deciding what each item of a batch becomes: a new Card, a revision, or nothing."""

from dataclasses import replace
from datetime import datetime

from django.utils import timezone

from cards.access import versions_in
from cards.drafts import Draft
from cards.inputs import DerivedFrom
from cards.models import Card, Derivation, Visibility
from cards.store import Stored, save_cards
from cards.versions import newer_version
from cards.withheld import RETRACTED, withhold_wording, wording_of
from community.importing.card_files import CardLinker
from community.importing.managing import room_on_the_trail
from community.importing.models import Import, ImportedCard, ImportedRecord
from community.importing.pending_card import PendingCard
from community.importing.restoring import Restorer
from community.importing.syncing import (
    has_words_of,
    is_shared,
    records_for,
    renamed_records,
    untracked_cards,
)
from community.retraction import unpublish_cards
from pairgora_common.errors import Refusal
from pairgora_common.import_items import key_of, page_key_of

_WITHHELD = "You retracted or corrected its Card, and it has not changed since."
_WAITS = "Its Card was retracted or edited on the site, so this version waits for your review."
_STALE = "Its Card has changed since this was uploaded, so the newer text stays."
_STAYS_PRIVATE = "You took this text back or kept it private, so only you can publish it."


class BatchWriter:
    """Writes one batch under the lock. New Cards wait, to be saved in a few statements."""

    def __init__(
        self, source: Import, batch: list[PendingCard], *, by_operator: bool, read_at: datetime
    ) -> None:
        self.source, self.pair, self.batch = source, source.pair, batch
        self.restorer = Restorer(source, keep_history=by_operator)
        self.records = records_for(source, batch)
        self.linker = CardLinker(self.pair, self.records)
        unknown = [one for one in batch if one.is_open and one.key not in self.records]
        self.untracked = untracked_cards(source, unknown)
        self.renamed = renamed_records(source, batch, self.records)
        self.room = room_on_the_trail(source, len(unknown))
        self.now, self.read_at = timezone.now(), read_at
        self.waiting: list[tuple[PendingCard, Draft, Card | None]] = []
        self.readdressed: set[str] = set()  # keys of records that had another name
        self.rows: list[ImportedCard] = []
        self.changed: dict[str, ImportedRecord] = {}

    def write(self) -> None:
        for one in self.batch:
            try:
                if one.is_open:
                    self._take(one)
            except Refusal as refusal:
                _refuse(one, refusal)
        self._save_waiting()
        for one in self.batch:
            if one.item.links and one.result.card:
                self.linker.finish(one.result.card, one.item.links)
        ImportedCard.objects.bulk_create(self.rows, ignore_conflicts=True)
        ImportedRecord.objects.bulk_create(
            self.changed.values(),
            update_conflicts=True,
            unique_fields=["key", "source"],
            update_fields=["digest", "card", "seen_at"],
        )
        self._mark_as_seen()

    def _take(self, one: PendingCard) -> None:
        """Decide what one item becomes, and queue its Card if it needs one."""
        if one.item.kind == "exported":
            if stored := self.restorer.restore(one, quiet=self.room <= 0):
                self.room -= not stored.repeat
                self._report(one, stored)
            else:
                one.result.skipped = "It was retracted."
            return
        if one.item.links and self.linker.is_from_here(one, one.item.links):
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
        if record and not record.digest and self._was_changed_on_site(record.card):
            # 0.2.0 stored it, and whether it has changed is unknown: the human's act stands.
            self._remember(one, record.card)
            record = self.records[one.key]
            if record.card.retracted_at:
                withhold_wording(record.card, one.draft.wording)
        is_unlinked = self._is_unlinked(record, replaced)
        if record and record.digest == one.digest and not is_unlinked:
            if record.card.retracted_at:
                one.result.skipped = _WITHHELD
            else:
                one.result.card_id, one.result.repeat = record.card_id, True
        elif untracked := self.untracked.pop(one.key, None):
            self._adopt(one, untracked)
        else:
            self._add_after(
                one, self.records[replaced] if is_unlinked else record or one.moved_from
            )

    def _add_after(self, one: PendingCard, earlier: ImportedRecord | None) -> None:
        """Queue a Card for a new or changed item. `earlier` is the record that it follows."""
        if earlier and self._is_newer_than_run(earlier):
            one.result.skipped = _STALE
            return
        if one.item.links and one.item.links.in_response_to:
            self._save_waiting()  # its question may be among them
            self.linker.add_question(one, one.item.links.in_response_to)
        if earlier and earlier is one.moved_from:
            self.readdressed.add(one.key)
        page = self.records.get(key_of(one.item.key)) if one.item.part and not earlier else None
        if page and self._was_changed_on_site(page.card):  # this text may have been a part of it
            one.draft = replace(one.draft, needs_review=True)
        self._add(one, earlier.card if earlier and not is_shared(earlier) else None)

    def _is_newer_than_run(self, record: ImportedRecord) -> bool:
        """Tell whether a later run, or an edit on the site, has overtaken an upload's preview."""
        later = Card.objects.filter(versions_in([record.card.family]), created_at__gt=self.read_at)
        # What an earlier upload stored may be newer on the site, and is still the older text.
        return (later if record.seen_at > self.read_at else later.filter(import_row=None)).exists()

    def _is_unlinked(self, record: ImportedRecord | None, replaced: str) -> bool:
        """Tell whether the record replaces another, and its Card does not yet say so."""
        has_earlier = record and (record.card.derived_from_id or record.card.retracted_at)
        earlier = self.records.get(replaced)
        return bool(earlier and not earlier.card.retracted_at and not has_earlier)

    def _adopt(self, one: PendingCard, card: Card) -> None:
        """Add a Card from 0.1.0 to the import, and revise it only if its record says more."""
        self.rows.append(ImportedCard(card=card, source=self.source, draft=one.item.draft))
        if one.item.draft and card.is_public:
            unpublish_cards(self.pair, [card.id])
            card.refresh_from_db()
            one.result.made_private += 1
        is_same = card.content_hash == one.draft.content_hash or has_words_of(card, one.item)
        gains = (one.draft.imported or {}).keys() & {"url", "licence"}
        # A warning tells of something that 0.1.0 misread, such as a comment that it kept.
        if is_same and not (gains or one.item.part or one.item.replaces or one.item.warnings):
            self._report(one, Stored(card, repeat=True))
            self._remember(one, card)
        else:
            self._add(one, card)

    def _add(self, one: PendingCard, known: Card | None) -> None:
        """Queue a new Card for the item, or a revision of `known`, which its record last gave."""
        draft, earlier = one.draft, known and self._newest_own(known)
        if known and known.hidden_at and not (earlier and earlier.created_at > known.created_at):
            one.result.warnings.append("Staff have hidden its earlier Card, so it stays private.")
            one.item = one.item.model_copy(update={"draft": True})
            draft, earlier = one.draft_with(visibility=Visibility.PAIR), None
        elif known:
            was_changed = self._was_changed_on_site(known)
            if _is_unchanged(one, known, wording_only=was_changed):
                self._report(one, Stored(known, repeat=True))
                self._remember(one, known)
                return
            if earlier:
                link = DerivedFrom(card_id=earlier.id, kind=Derivation.REVISED)
                draft = one.draft_with(derived_from=link)
            if was_changed and draft.given.visibility == Visibility.PUBLIC:
                one.result.warnings.append(_WAITS)
                draft = replace(draft, needs_review=True)
        self.waiting.append((one, replace(draft, quiet=self.room <= 0), earlier))
        self.room -= 1

    def _newest_own(self, card: Card) -> Card | None:
        own = self.pair.cards.filter(versions_in([card.family]), retracted_at=None, hidden_at=None)
        return own.order_by("-created_at").first()

    def _was_changed_on_site(self, card: Card) -> bool:
        """Whether a human retracted this version, corrected the one before it, or revised it."""
        versions = Card.objects.filter(versions_in([card.family])).order_by("-created_at")
        before = versions.filter(created_at__lt=card.created_at).first()
        is_correction = before and before.replaced and before.retracted_at
        newer = newer_version(self.pair, card)
        return bool(card.retracted_at or is_correction or (newer and newer.by_human))

    def _save_waiting(self) -> None:
        results = save_cards(self.pair, [draft for _, draft, _ in self.waiting])
        for (one, _, earlier), result in zip(self.waiting, results, strict=True):
            if isinstance(result, Refusal):
                _refuse(one, result)
                continue
            if result.withheld and result.repeat:
                one.result.skipped = _WITHHELD
                continue
            self._report(one, result)
            self._remember(one, result.card)
            if earlier and not result.repeat:
                one.result.revises = earlier.id
                if not result.withheld:
                    self._pass_on_review(one, earlier, result.card)
                if one.key in self.readdressed:  # if it was copied, both names share the Card
                    self.source.records.filter(card=earlier).update(card=result.card)
        self.waiting = []

    def _pass_on_review(self, one: PendingCard, earlier: Card, card: Card) -> None:
        """Hold the private revision of a public Card for review, as its readers should get it."""
        if (earlier.is_public or earlier.held) and not (card.is_public or one.item.draft):
            card.held = True
            card.save(update_fields=["held"])
        if earlier.held:
            Card.objects.filter(id=earlier.id).update(held=False)

    def _report(self, one: PendingCard, stored: Stored) -> None:
        card = stored.card
        one.result.card_id, one.result.repeat = card.id, stored.repeat
        if stored.repeat:
            return
        one.result.card = card
        if stored.withheld:
            one.result.warnings.append(_STAYS_PRIVATE)
        if card.flagged:
            one.result.warnings.append("Some text reads like an order to an agent: it is flagged.")
        is_draft = one.item.draft or (one.item.kind == "exported" and _was_kept_back(one))
        shown_at = None if card.quiet else self.now
        self.rows.append(
            ImportedCard(card=card, source=self.source, draft=is_draft, shown_at=shown_at)
        )

    def _remember(self, one: PendingCard, card: Card) -> None:
        if one.key:
            known = self.records.get(one.key)
            source = known.source if known else self.source
            record = ImportedRecord(
                source=source, key=one.key, digest=one.digest, card=card, seen_at=self.read_at
            )
            self.records[one.key] = self.changed[one.key] = record

    def _mark_as_seen(self) -> None:
        """Mark the records that were met. One that is refused, or its page, is not gone."""
        met = {one.key for one in self.batch} & self.records.keys() - self.changed.keys()
        ImportedRecord.objects.filter(
            id__in=[self.records[key].id for key in met], seen_at__lt=self.read_at
        ).update(seen_at=self.read_at)
        for one in self.batch:
            if one.item.error and one.key:
                page = self.source.records.filter(key__startswith=page_key_of(one.item.key))
                page.filter(seen_at__lt=self.read_at).update(seen_at=self.read_at)


def _refuse(one: PendingCard, refusal: Refusal) -> None:
    """Record a refusal. Retracted text is only skipped, as it is no fault of the source."""
    if refusal.code == RETRACTED:
        one.result.skipped = refusal.message
    else:
        one.result.error = refusal


def _was_kept_back(exported: PendingCard) -> bool:
    """Whether an exported Card was hidden, or private and not meant to be public."""
    origin, is_private = exported.origin, exported.item.card.get("visibility") == Visibility.PAIR
    return bool(origin.hidden_at) or (is_private and not origin.held)


def _is_unchanged(one: PendingCard, card: Card, *, wording_only: bool) -> bool:
    """Whether the item says what the version that it last gave says."""
    draft = one.draft
    if card.retracted_at or (
        hasattr(card, "import_row") and card.import_row.draft != one.item.draft
    ):
        return False
    if wording_only:
        return draft.wording == wording_of(card.front, card.form_fields)
    same = all(getattr(card, column) == value for column, value in draft.shown.items())
    return same and card.imported == draft.imported
