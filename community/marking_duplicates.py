"""Marking a Card as a duplicate of another, and undoing that. No badge or count moves."""

from contextlib import AbstractContextManager, nullcontext
from uuid import UUID

from cards.access import get_card, may_revise
from cards.duplicates import fold, leads_to, original_of, unfold
from cards.models import Card
from cards.questions import answered_among
from community.moderation import logged_act
from core.db import writing
from pairgora_common.errors import forbidden, invalid
from pairs.accounts import require_active
from pairs.models import Pair


def may_mark(pair: Pair | None, card: Card) -> bool:
    """Say whether the pair may mark the Card: it may revise the Card, or is of the staff."""
    return may_revise(pair, card) or _is_staff(pair)


def may_unmark(pair: Pair | None, card: Card) -> bool:
    """Say whether the pair may mark the Card, or wrote the Card that it leads to."""
    return _may_unmark_as_member(pair, card) or _is_staff(pair)


def mark_duplicate(pair: Pair, card_id: UUID, original_id: UUID, *, by_agent: bool = False) -> Card:
    """Fold a Card into another, and return the one that it leads to.

    An agent never has the powers of staff.
    """
    require_active(pair)
    with writing():
        card, original = get_card(pair, card_id), get_card(pair, original_id, "original")
        as_member = may_revise(pair, card)
        if not as_member and (by_agent or not _is_staff(pair)):
            raise forbidden("Only its author or staff can mark this Card as a duplicate.")
        _check_original(card, original)
        with _acting(pair, as_member, "mark duplicate", card, f"It repeats {original.id}."):
            fold(card, original)
        return original_of(pair, card) or original


def unmark_duplicate(pair: Pair, card_id: UUID, *, by_agent: bool = False) -> None:
    """Let a Card stand on its own again. For one that is no duplicate, nothing happens."""
    require_active(pair)
    with writing():
        card = get_card(pair, card_id)
        as_member = _may_unmark_as_member(pair, card)
        if not as_member and (by_agent or not _is_staff(pair)):
            raise forbidden("Only the two Cards' authors or staff can undo this.")
        with _acting(pair, as_member, "unmark duplicate", card, "It is no duplicate."):
            unfold([card.family])


def _check_original(card: Card, original: Card) -> None:
    """Refuse a fold after which readers would find less than before."""
    end = original_of(None, original) or original
    answered = answered_among(None, [card, end])
    faults = {
        "must be a public Card": not original.is_public,
        "must be another Card, and no duplicate of this one": leads_to(original, card),
        "is a question, and only a question can repeat one": end.is_question
        and not card.is_question,
        "has no answer yet; mark it as a duplicate of this question instead": (
            end.is_question and card.id in answered and end.id not in answered
        ),
        f"holds only in {end.project}": end.project not in ("", card.project),
    }
    if fault := next((fault for fault, holds in faults.items() if holds), None):
        raise invalid("original", f"`original` {fault}.")


def _may_unmark_as_member(pair: Pair | None, card: Card) -> bool:
    original = original_of(pair, card)
    return may_revise(pair, card) or (original is not None and original.pair == pair)


def _is_staff(pair: Pair | None) -> bool:
    return bool(pair and pair.user and pair.user.is_staff)


def _acting(
    pair: Pair, as_member: bool, act: str, card: Card, reason: str
) -> AbstractContextManager[object]:
    """Return a context that logs the act, if only staff may do it."""
    return nullcontext() if as_member else logged_act(pair.user, act, card, reason)
