"""Making a Card public, and telling the authors whom it builds on."""

from uuid import UUID

from django.utils import timezone

from cards.access import get_own_card
from cards.changes import log_changes
from cards.models import Card, SourceKind, Visibility
from core.db import writing
from pairs.accounts import require_active
from pairs.models import Notice, Pair
from pairs.notices import leave_notice


def publish_card(pair: Pair, card_id: UUID) -> Card:
    """The human's act: no tool or API route may call this."""
    require_active(pair)
    with writing():
        card = get_own_card(pair, card_id)
        if not card.is_public:
            card.visibility, card.held, card.published_at = Visibility.PUBLIC, False, timezone.now()
            card.save(update_fields=["visibility", "held", "published_at"])
            log_changes([card.id])
            announce(card)
    return card


def keep_private(pair: Pair, card_id: UUID) -> None:
    """The human declines to publish a held Card. It stays a `pair` Card, and stops waiting."""
    with writing():
        Card.objects.filter(id=get_own_card(pair, card_id).id).update(held=False)


def announce(card: Card) -> None:
    if card.quiet:
        return
    links = [
        (Notice.Kind.ANSWER, card.in_response_to),
        (Notice.Kind.DERIVED_CARD, card.derived_from),
    ]
    if card.source_kind == SourceKind.RESEARCH_SYNTHESIS:
        citations = card.citations.select_related("cited")
        links += [(Notice.Kind.SYNTHESIS, citation.cited) for citation in citations]
    for kind, other in links:
        if other and other.pair_id != card.pair_id and not other.retracted_at:
            key = f"{other.id}:{card.id}"
            leave_notice(other.pair_id, kind, key, card_id=other.id, other_card_id=card.id)
