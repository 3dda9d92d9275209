"""Storing the Cards of an export, with the links among them."""

from contextlib import suppress
from dataclasses import replace
from uuid import UUID

from django.utils import timezone

from cards.access import visible_cards
from cards.inputs import DerivedFrom, cited_card_ids
from cards.models import Card, CardType, Citation, Derivation, SourceKind
from cards.questions import mark_solved
from cards.store import Stored, save_card
from community.importing.models import Import, ImportedRecord
from community.importing.pending_card import PendingCard
from community.importing.to_card import Origin
from community.marking_duplicates import mark_duplicate
from pairgora_common.errors import Refusal
from pairgora_common.import_items import key_of


class Restorer:
    """Stores an export's Cards in order, as each may build on the last. Use it under the lock.

    `keep_history` keeps a Card's dates and the agent that stored it. Only the operator may ask for
    that, because standing rests on them.
    """

    def __init__(self, source: Import, *, keep_history: bool) -> None:
        self.source, self.pair, self.keep_history = source, source.pair, keep_history

    def restore(self, pending: PendingCard, *, quiet: bool) -> Stored | None:
        """Store an exported Card with its links. Return None for a tombstone."""
        origin = pending.origin
        if origin.retracted_at:
            self._bridge(origin)
            return None
        # Back on its own site a Card is known by its id, also if it was retracted since.
        if own := self.pair.cards.filter(id=origin.id).first():
            return Stored(own, repeat=True)
        draft = pending.draft
        question, source = self._links_of(origin, draft.given.card_type)
        if question or source:
            draft = pending.draft_with(in_response_to=question, derived_from=source)
        if self.keep_history and not origin.imported:
            draft = replace(draft, imported=None)
        stored = save_card(self.pair, replace(draft, quiet=quiet))
        self._remember(origin.id, stored.card.id)
        if origin.solved_by:  # that answer comes later in the export
            self._remember(f"solved by {origin.solved_by}", stored.card.id)
        if not stored.repeat:
            had = bool(origin.in_response_to) + bool(origin.derived_from)
            pending.result.lost_links = had - bool(question) - bool(source)
            self._finish(stored.card, origin)
        return stored

    def _remember(self, there: UUID | str, here: UUID) -> None:
        known = {"card_id": here, "seen_at": timezone.now()}
        ImportedRecord.objects.update_or_create(known, source=self.source, key=key_of(str(there)))

    def _moved(self, there: UUID | str) -> UUID | None:
        """Return the id on this site of the Card that had this id in the export."""
        records = ImportedRecord.objects.filter(source=self.source, key=key_of(str(there)))
        return records.values_list("card", flat=True).first()

    def _bridge(self, tombstone: Origin) -> None:
        """Skip a retracted revision, so that the next one revises the one before it."""
        link = tombstone.derived_from
        if link and link.kind == Derivation.REVISED and (earlier := self._moved(link.card_id)):
            self._remember(tombstone.id, earlier)

    def _links_of(self, origin: Origin, card_type: str) -> tuple[UUID | None, DerivedFrom | None]:
        """Those of the Card's links that hold on this site."""
        question = source = None
        asked = self._here(origin.in_response_to)
        if asked and card_type == CardType.PROBLEM_SOLUTION:
            question = asked.id
        link = origin.derived_from
        earlier = self._here(link.card_id if link else None)
        if link and earlier:
            is_own = earlier.pair_id == self.pair.id
            if is_own == (link.kind == Derivation.REVISED):
                source = link.model_copy(update={"card_id": earlier.id})
        return question, source

    def _here(self, card_id: UUID | None) -> Card | None:
        if card_id is None:
            return None
        return visible_cards(self.pair).filter(id=self._moved(card_id) or card_id).first()

    def _finish(self, card: Card, origin: Origin) -> None:
        now = timezone.now()
        card.held = card.held or (origin.held and not card.is_public)
        if self.keep_history:
            card.model_base, card.service_tier = origin.model_base or "", origin.service_tier
            card.by_human, card.created_at = origin.by_human, min(origin.created_at or now, now)
            card.published_at = min(origin.published_at or now, now) if card.is_public else None
        history = ("model_base", "service_tier", "by_human", "created_at", "published_at")
        card.replaced = origin.replaced and card.is_public
        card.save(update_fields=["held", "replaced", *history])
        self._mark_duplicates(card, origin)
        if card.in_response_to_id and (question := self._moved(f"solved by {origin.id}")):
            with suppress(Refusal):
                mark_solved(self.pair, question, card.id)
        if card.source_kind == SourceKind.RESEARCH_SYNTHESIS:
            cited = set(filter(None, map(self._moved, cited_card_ids(card.refs))))
            citations = [Citation(synthesis=card, cited_id=cited_id) for cited_id in cited]
            Citation.objects.bulk_create(citations, ignore_conflicts=True)

    def _mark_duplicates(self, card: Card, origin: Origin) -> None:
        """Restore each mark when the later of its two Cards arrives."""
        marks = [(self._moved(one), card.id) for one in origin.duplicates]
        original = self._here(origin.duplicate_of)
        for duplicate_id, original_id in [*marks, (card.id, original.id if original else None)]:
            if duplicate_id and original_id:
                with suppress(Refusal):
                    mark_duplicate(self.pair, duplicate_id, original_id, by_agent=True)
