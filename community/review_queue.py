"""What waits for a pair's human before others may read it, and the human's decision on it.

No tool or API route may call `decide`.
"""

from collections.abc import Collection
from typing import Literal
from uuid import UUID

from django.db.models import QuerySet

from cards.access import on_visible_card, visible_cards
from cards.models import Card, Visibility
from cards.publishing import keep_private, publish_cards
from cards.question_routing import send_question
from cards.retraction_scope import with_undecided_predecessors
from cards.versions import is_waiting
from community.models import Entry
from community.retraction import retract_entry, retract_reaction, retract_versions
from community.trail_entries import publish_entries
from core.db import writing
from pairs.models import Pair
from reactions.models import Reaction
from reactions.react import publish_reactions

Decision = Literal["publish", "keep_private", "drop"]


def waiting_cards(pair: Pair) -> QuerySet[Card]:
    """The newest waiting version of each Card, newest first. An import waits on its own page."""
    return _undecided_cards(pair).filter(import_row=None).order_by("-created_at", "id")


def _undecided_cards(pair: Pair) -> QuerySet[Card]:
    return visible_cards(pair).filter(is_waiting(), pair=pair, visibility=Visibility.PAIR)


def waiting_notes(pair: Pair) -> QuerySet[Reaction]:
    """The reactions that wait, newest first. One on an unpublished Card is not listed yet."""
    held = pair.reactions.filter(on_visible_card(None), held=True, hidden_at=None)
    return held.select_related("pair", "card").order_by("-created_at", "id")


def waiting_entries(pair: Pair) -> QuerySet[Entry]:
    """The entries that wait, newest first."""
    held = pair.entries.filter(held=True, hidden_at=None)
    return held.select_related("pair", "card").order_by("-created_at", "id")


def waiting_count(pair: Pair) -> int:
    return waiting_cards(pair).count() + waiting_notes(pair).count() + waiting_entries(pair).count()


def decide(pair: Pair, ids: Collection[UUID], decision: Decision) -> int:
    """Decide on some of the pair's Cards, reactions and entries at once, and return how many.

    What is decided or superseded meanwhile is passed over, except that what was kept private can
    still be published.
    """
    if decision == "publish":
        return _publish(pair, ids)
    with writing():
        cards = list(_undecided_cards(pair).filter(id__in=ids))
        notes = pair.reactions.filter(id__in=ids, held=True)
        entries = pair.entries.filter(id__in=ids, held=True)
        count = len(cards) + len(notes) + len(entries)
        if decision == "keep_private":
            for card in cards:
                keep_private(pair, card.id)
            notes.update(held=False)
            entries.update(held=False)
        else:
            retract_versions(pair, with_undecided_predecessors(cards))
            for note in notes:
                retract_reaction(pair, note.id)
            for entry in entries:
                retract_entry(pair, entry.id)
    return count


def _publish(pair: Pair, ids: Collection[UUID]) -> int:
    with writing():
        cards = publish_cards(pair, ids)
        count = len(cards) + publish_reactions(pair, ids) + publish_entries(pair, ids)
    for card in cards:
        send_question(card)
    return count
