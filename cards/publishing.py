"""Making a Card public, and telling the authors whom it builds on."""

from collections.abc import Collection
from uuid import UUID

from django.utils import timezone

from cards.access import get_own_card
from cards.changes import log_changes
from cards.models import Card, Derivation, SourceKind, Visibility
from cards.question_routing import queue_question, send_question
from core.db import writing
from pairgora_common.errors import conflict
from pairs.accounts import require_active
from pairs.models import Notice, Pair
from pairs.notices import leave_notice


def publish_card(pair: Pair, card_id: UUID) -> Card:
    """The human's act: no tool or API route may call this."""
    with writing():
        publish_cards(pair, [card_id])
        card = get_own_card(pair, card_id)
    send_question(card)
    return card


def publish_cards(pair: Pair, card_ids: Collection[UUID]) -> list[Card]:
    """`publish_card` for a few hundred at once. Returns those that were not public before."""
    require_active(pair)
    with writing():
        own = pair.cards.filter(id__in=card_ids, retracted_at=None, visibility=Visibility.PAIR)
        ids = list(own.values_list("id", flat=True))
        cards = Card.objects.filter(id__in=ids)
        cards.update(visibility=Visibility.PUBLIC, held=False, published_at=timezone.now())
        log_changes(ids)
        for card in cards:
            announce(card)
    return list(cards)


def keep_private(pair: Pair, card_id: UUID) -> None:
    """The human declines to publish a held Card. It stays a `pair` Card, and stops waiting."""
    _set_held(pair, card_id, False)


def review_again(pair: Pair, card_id: UUID) -> None:
    """Take back `keep_private`: the Card waits for review once more."""
    _set_held(pair, card_id, True)


def _set_held(pair: Pair, card_id: UUID, held: bool) -> None:
    with writing():
        card = get_own_card(pair, card_id)
        if card.is_public:
            raise conflict("This Card is public already; to take it back, retract it.")
        Card.objects.filter(id=card.id).update(held=held)


def announce(card: Card) -> None:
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
        if kind == Notice.Kind.ANSWER and other.thread:  # the asker too, if a colleague revised it
            told.update(Card.objects.filter(id=other.thread).values_list("pair", flat=True))
        for pair_id in told - {card.pair_id}:
            key = f"{other.id}:{card.id}"
            leave_notice(pair_id, kind, key, card_id=other.id, other_card_id=card.id)
