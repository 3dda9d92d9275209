"""The links among the Cards of a Markdown export, made again on this site."""

from collections.abc import Mapping
from contextlib import suppress
from uuid import UUID

from cards.duplicates import fold, leads_to
from cards.models import Card
from cards.questions import mark_as_solution
from cards.versions import current_version
from community.importing.models import ImportedRecord
from community.importing.pending_card import PendingCard
from pairgora_common.errors import Refusal
from pairgora_common.import_items import CardLinks, key_of
from pairs.models import Pair

_LEFT = "It is from this site, where its Card is retracted or out of sight."
_EDITED = "It is from this site, so an edit to its file is not stored; revise the Card instead."


class CardLinker:
    """Links the Cards of one batch. Use it under the write lock.

    `records` are the batch's own, which are not saved yet.
    """

    def __init__(self, pair: Pair, records: Mapping[str, ImportedRecord]) -> None:
        self.pair, self.records = pair, records

    def is_from_here(self, pending: PendingCard, links: CardLinks) -> bool:
        """Say whether this site wrote the file, and if so report it as known or skipped."""
        first = Card.objects.filter(id=links.id).first()
        if first is None:
            return False
        current = current_version(self.pair, first)
        if current is None or links.edited:
            pending.result.skipped = _EDITED if current else _LEFT
        else:
            pending.result.card_id, pending.result.repeat = current.id, True
        return True

    def add_question(self, pending: PendingCard, question_id: UUID) -> None:
        """Make the draft an answer, if its question is here."""
        question = self._card_for(question_id)
        if question and question.is_question:
            pending.draft = pending.draft_with(in_response_to=question.id)
        else:
            pending.result.lost_links += 1

    def finish(self, card: Card, links: CardLinks) -> None:
        """Mark a newly stored Card as a solution or duplicate, and fold its duplicates into it."""
        if links.solved_it and card.in_response_to_id:
            with suppress(Refusal):  # the question was here before, and is another pair's
                mark_as_solution(self.pair, card)
        couples = [(self._card_for(one), card) for one in links.duplicates]
        for duplicate, original in [*couples, (card, self._card_for(links.duplicate_of))]:
            is_own = duplicate and original and duplicate.pair_id == original.pair_id
            if duplicate and original and is_own and not leads_to(original, duplicate):
                fold(duplicate, original)

    def _card_for(self, there: UUID | None) -> Card | None:
        """Return the current version of the Card that had this id on the other site."""
        if there is None:
            return None
        key = key_of(CardLinks.key_for(there))
        saved = ImportedRecord.objects.filter(source__pair=self.pair, key=key)
        record = self.records.get(key) or saved.select_related("card").first()
        return current_version(self.pair, record.card) if record else None
