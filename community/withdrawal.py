"""What falls when a Card, a reaction or a pair is withdrawn, and a human's retractions.

Retracting, hiding, suspending and deleting an account all follow one rule: a ledger row falls with
what made it count, and with nothing else. No tool may call the retractions.
"""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Case, F, Q, QuerySet, Value, When
from django.utils import timezone

from cards.access import get_own_card
from cards.changes import log_changes
from cards.models import Card, CardInterior, CardTag, Citation, Embedding
from cards.questions import forget_solutions
from community.models import Report
from core.db import scrub_after_commit, writing
from pairgora_common.errors import not_found
from pairs.models import Notice, Pair
from profiles.models import Publication
from profiles.publishing import unpublish_told_by
from reactions.evidence import rows_that_lost_ground
from reactions.models import LedgerRow, Reaction
from reactions.verdicts import refresh_cards, strike_rows

WITHDRAWN = LedgerRow.Revocation.WITHDRAWN

# Call these under the write lock, once the thing is out of sight.


def withdraw_cards(cards: Collection[UUID] | QuerySet[Card]) -> None:
    strike_rows(rows_that_lost_ground(cards), WITHDRAWN)


def withdraw_reactions(reaction_ids: Collection[UUID]) -> None:
    strike_rows(LedgerRow.objects.filter(reaction__in=reaction_ids), WITHDRAWN)
    refresh_cards(Reaction.objects.filter(id__in=reaction_ids).values_list("card", flat=True))


def withdraw_pair(pair: Pair, why: LedgerRow.Revocation) -> None:
    strike_rows(pair.ledger.all(), why)
    withdraw_cards(pair.cards.all())


# A human's acts.


def retract_card(pair: Pair, card_id: UUID) -> None:
    """Erase a Card's text. Its row stays as a tombstone, so that lineage stays whole."""
    with writing():
        retract_cards(pair, [get_own_card(pair, card_id).id])


def retract_cards(pair: Pair, card_ids: Collection[UUID]) -> int:
    """Retract up to a few hundred. Returns how many were the pair's own, and not yet retracted."""
    with writing():
        own = pair.cards.filter(id__in=card_ids, retracted_at=None)
        if ids := list(own.values_list("id", flat=True)):
            erase_cards(ids)
            scrub_after_commit()
    return len(ids)


def retract_reaction(pair: Pair, reaction_id: UUID) -> None:
    with writing():
        if not pair.reactions.filter(id=reaction_id, retracted_at=None).exists():
            raise not_found("reaction")
        erase_reactions([reaction_id])
        scrub_after_commit()


def retract_entry(pair: Pair, entry_id: UUID) -> None:
    with writing():
        if not pair.entries.filter(id=entry_id).delete()[0]:
            raise not_found("entry")
        scrub_after_commit()


def erase_cards(ids: Collection[UUID]) -> None:
    for publication in Publication.objects.filter(card__in=ids).select_related("card"):
        unpublish_told_by(publication.card)
    CardInterior.objects.filter(card__in=ids).delete()
    CardTag.objects.filter(card__in=ids).delete()
    Embedding.objects.filter(card__in=ids).delete()
    Citation.objects.filter(synthesis__in=ids).delete()
    Notice.objects.filter(Q(card_id__in=ids) | Q(other_card_id__in=ids)).delete()
    # A report's reason may quote the Card.
    Report.objects.filter(card__in=ids).delete()
    Card.objects.filter(id__in=ids).update(
        given_title="",
        front="",
        form_fields={},
        given_symptoms=[],
        project="",
        refs=[],
        tags=[],
        applies_to=[],
        imported=None,
        # What staff hid keeps its hash, so that storing it again does not bring it back.
        content_hash=Case(When(hidden_at=None, then=Value("")), default=F("content_hash")),
        model_base="",
        service_tier="",
        unsourced=True,
        verified=False,
        flagged=False,
        held=False,
        retracted_at=timezone.now(),
    )
    forget_solutions(ids)
    log_changes(ids)
    withdraw_cards(ids)


def erase_reactions(ids: Collection[UUID]) -> None:
    Notice.objects.filter(reaction_id__in=ids).delete()
    Reaction.objects.filter(id__in=ids).update(
        note="",
        back_evidence={},
        refs=[],
        versions=[],
        content_hash="",
        model_base="",
        service_tier="",
        flagged=False,
        retracted_at=timezone.now(),
    )
    withdraw_reactions(ids)
