"""A human corrects a Card that nobody else has seen yet."""

from dataclasses import replace
from uuid import UUID

from cards.access import get_own_card
from cards.inputs import DerivedFrom
from cards.models import Card, CardInterior, Derivation, SourceKind, Visibility
from cards.store import Draft, check_card, store_as_human
from community.withdrawal import retract_card
from core.db import writing
from pairgora_common.errors import conflict
from pairs.models import Activity, Pair


def correct_held(pair: Pair, card_id: UUID, draft: Draft) -> Card:
    """Put a new Card in the place of an unpublished one, whose text is erased.

    The draft gives the text. The links, the interior and the wait for review carry over.
    """
    with writing():
        old = get_own_card(pair, card_id)
        if old.is_public or old.hidden_at:
            raise conflict("This Card has been published meanwhile; revise it instead.")
        interior = CardInterior.objects.get(card=old)
        retract_card(pair, old.id)
        stored = store_as_human(pair, _in_place_of(old, draft))
        card = stored.card
        if not stored.repeat:
            card.held = old.held
            card.save(update_fields=["held"])
            interior.card = card
            interior.save()
            pair.activities.filter(kind=Activity.Kind.STORE, card_id=old.id).update(card_id=card.id)
    return card


def _in_place_of(old: Card, draft: Draft) -> Draft:
    source = old.derived_from_id and DerivedFrom(
        card_id=old.derived_from_id, kind=Derivation(old.derivation)
    )
    kept = {
        "visibility": Visibility.PAIR,
        "source_kind": SourceKind(old.source_kind),
        "in_response_to": old.in_response_to_id,
        "derived_from": source,
    }
    return replace(check_card(draft.given.model_copy(update=kept)), imported=old.imported)
