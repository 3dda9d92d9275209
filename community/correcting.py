"""A human corrects a Card that nobody else has seen yet."""

from dataclasses import replace
from uuid import UUID

from cards.access import get_own_card
from cards.drafts import Draft, check_card
from cards.inputs import DerivedFrom
from cards.models import Card, CardInterior, Derivation, Visibility
from cards.publishing import publish_cards, publishable_cards
from cards.question_routing import send_question
from cards.store import save_card
from community.retraction import retract_versions
from core.db import writing
from pairgora_common.errors import conflict
from pairs.accounts import require_active
from pairs.models import Activity, Pair


def correct_card(pair: Pair, card_id: UUID, draft: Draft, *, publish: bool = False) -> Card:
    """Put a new version in the place of an unpublished one, whose text is erased.

    The draft gives only the text. The credit, the links, the interior, the import and the wait
    for review carry over, and the old id leads to the correction.
    """
    with writing():
        pair.refresh_from_db()
        require_active(pair)
        old = get_own_card(pair, card_id)
        if old.is_public or old.hidden_at:
            raise conflict("This Card has been published meanwhile; revise it instead.")
        if not publishable_cards(pair).filter(id=old.id).exists():
            raise conflict("This Card has a newer version; open that one to correct it.")
        interior = CardInterior.objects.get(card=old)
        # A correction of the tags alone has the same hash, and must not pass for a repeat.
        Card.objects.filter(id=old.id).update(content_hash="")
        stored = save_card(pair, _in_place_of(old, draft))
        card = stored.card
        retract_versions(pair, [old])
        if not stored.repeat:
            _take_over(old, card, interior)
        if publish:
            publish_cards(pair, [card.id])
            card.refresh_from_db()
    send_question(card)
    return card


def _in_place_of(old: Card, draft: Draft) -> Draft:
    source = old.derived_from_id and DerivedFrom(
        card_id=old.derived_from_id, kind=Derivation(old.derivation)
    )
    kept = {
        "visibility": Visibility.PAIR,
        "in_response_to": old.in_response_to_id,
        "derived_from": source,
    }
    return replace(check_card(draft.given.model_copy(update=kept)), by_human=True, corrects=old)


def _take_over(old: Card, card: Card, interior: CardInterior) -> None:
    """Move to the correction what belonged to the version that it replaces."""
    Card.objects.filter(id=old.id).update(replaced=True)
    interior.card = card
    interior.save()
    old.pair.activities.filter(kind=Activity.Kind.STORE, card_id=old.id).update(card_id=card.id)
    old.import_records.update(card=card)
    if hasattr(old, "import_row"):
        old.import_row.card = card
        old.import_row.save()
