"""Making a Card public, and telling the authors whom it builds on."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from cards.access import get_own_card
from cards.changes import log_changes
from cards.duplicates import folded_into
from cards.models import Card, Derivation, SourceKind, Visibility
from cards.question_routing import queue_question, send_question
from cards.versions import is_current, settle_versions
from cards.withheld import release_cards, withhold_cards
from core.db import writing
from pairgora_common.errors import Refusal, conflict
from pairs.accounts import require_active
from pairs.models import Notice, Pair
from pairs.notices import leave_notice


def publish_card(pair: Pair, card_id: UUID) -> Card:
    """Publish one of the pair's Cards. It is the human's act: no tool or API route may call it."""
    with writing():
        publish_cards(pair, [card_id])
        card = get_own_card(pair, card_id)
        if not card.is_public:
            raise _not_publishable(card)
    send_question(card)
    return card


def publish_cards(pair: Pair, card_ids: Collection[UUID]) -> list[Card]:
    """Publish up to a few hundred Cards, and return those that were not public before."""
    require_active(pair)
    with writing():
        ids = list(publishable_cards(pair).filter(id__in=card_ids).values_list("id", flat=True))
        cards = Card.objects.filter(id__in=ids)
        cards.update(
            visibility=Visibility.PUBLIC, held=False, undecided=False, published_at=timezone.now()
        )
        log_changes(ids)
        release_cards(pair.id, cards)
        settle_versions([card.family for card in cards if card.first_version])
        for card in cards:
            announce(card)
    return list(cards)


def publishable_cards(pair: Pair) -> QuerySet[Card]:
    """The pair's unpublished versions that wait for review, or that no later one supersedes."""
    unpublished = pair.cards.filter(visibility=Visibility.PAIR, retracted_at=None, hidden_at=None)
    return unpublished.filter(Q(held=True) | is_current(pair))


def keep_private(pair: Pair, card_id: UUID) -> None:
    """Record that the human will not publish a Card, so that it stops waiting for review."""
    with writing():
        card = _unpublished(pair, card_id)
        Card.objects.filter(id=card.id).update(held=False, undecided=False)
        withhold_cards([card], allow_private=True)


def review_again(pair: Pair, card_id: UUID) -> None:
    """Undo `keep_private`: the Card waits for review once more."""
    with writing():
        card = _unpublished(pair, card_id)
        if not publishable_cards(pair).filter(id=card.id).update(held=True):
            raise _not_publishable(card)
        release_cards(pair.id, [card])
        settle_versions([card.family])


def _unpublished(pair: Pair, card_id: UUID) -> Card:
    card = get_own_card(pair, card_id)
    if card.is_public:
        raise conflict("This Card is public already; to take it back, retract it.")
    return card


def _not_publishable(card: Card) -> Refusal:
    if card.hidden_at:
        return conflict("Staff have hidden this Card, so it cannot be published.")
    return conflict("This Card has a newer version; open that one to publish it.")


def announce(card: Card) -> None:
    """Tell the pairs whose Cards a newly public one answers, revises, builds on or cites."""
    if card.quiet:
        return
    queue_question(card)
    revised = card.derivation == Derivation.REVISED
    links = [
        (Notice.Kind.ANSWER, card.in_response_to),
        (Notice.Kind.REVISED if revised else Notice.Kind.DERIVED_CARD, card.derived_from),
    ]
    if card.source_kind == SourceKind.RESEARCH_SYNTHESIS:
        citations = card.citations.select_related("cited")
        links += [(Notice.Kind.SYNTHESIS, citation.cited) for citation in citations]
    for kind, other in links:
        if other is None or other.retracted_at:
            continue
        told = {other.pair_id}
        if kind == Notice.Kind.ANSWER and other.thread:
            # Its asker too, if a colleague revised it, and those whose questions lead to it.
            asked = [other.thread, *(one for one, _ in folded_into(None, [other.family]))]
            told.update(Card.objects.filter(id__in=asked).values_list("pair", flat=True))
        for pair_id in told - {card.pair_id}:
            key = f"{other.id}:{card.id}"
            leave_notice(pair_id, kind, key, card_id=other.id, other_card_id=card.id)
