"""Taking things back. These are a human's acts: no tool or API route may call them."""

import secrets
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from cards.access import get_own_card
from cards.changes import log_changes
from cards.models import Card, CardInterior, CardTag, Citation
from community.models import Report
from core.db import scrub_after_commit, writing
from core.errors import not_found
from pairs.models import Notice, Pair
from profiles.publishing import unpublish_told_by
from profiles.takes import erase_profile
from reactions.models import LedgerRow, Reaction
from reactions.verdicts import refresh_cards, revoke_rows

WITHDRAWN = LedgerRow.Revocation.WITHDRAWN


def retract_card(pair: Pair, card_id: UUID) -> None:
    """Erase a Card's text. Its row stays as a tombstone, so that lineage stays whole."""
    with writing():
        card = get_own_card(pair, card_id)
        unpublish_told_by(card)
        citing = LedgerRow.objects.filter(reaction__refs__icontains=str(card.id))
        refresh_cards(revoke_rows(citing, WITHDRAWN))
        _erase_cards(Card.objects.filter(id=card.id))


def retract_reaction(pair: Pair, reaction_id: UUID) -> None:
    with writing():
        reactions = pair.reactions.filter(id=reaction_id, retracted_at=None)
        if not reactions.exists():
            raise not_found("reaction")
        _erase_reactions(reactions)


def retract_entry(pair: Pair, entry_id: UUID) -> None:
    with writing():
        if not pair.entries.filter(id=entry_id).delete()[0]:
            raise not_found("entry")
        scrub_after_commit()


def delete_account(pair: Pair) -> None:
    """Retract everything of a pair, and erase its interior, its name and its login.

    Its place in a circle stays, nameless and useless to it: those whom it vouched for keep their
    standing, and staff can still take that away in one act.
    """
    with writing():
        erase_profile(pair)
        _erase_reactions(pair.reactions.filter(retracted_at=None))
        _erase_cards(pair.cards.filter(retracted_at=None))
        for rows in (pair.entries, pair.reports, pair.links, pair.notices, pair.steerings):
            rows.all().delete()
        pair.agents.all().delete()
        user, pair.user = pair.user, None
        pair.name, pair.slug = "Deleted pair", f"deleted-{secrets.token_hex(6)}"
        pair.deleted_at = timezone.now()
        pair.save()
        LedgerRow.objects.filter(pair=pair).update(model_base="", service_tier="", tag_hashes=[])
        if user is not None:
            user.delete()


def _erase_cards(cards: QuerySet[Card]) -> None:
    ids, now = cards.values("id"), timezone.now()
    touched = revoke_rows(LedgerRow.objects.filter(evidence__in=ids), WITHDRAWN)
    CardInterior.objects.filter(card__in=ids).delete()
    CardTag.objects.filter(card__in=ids).delete()
    Citation.objects.filter(synthesis__in=ids).delete()
    Notice.objects.filter(Q(card_id__in=ids) | Q(other_card_id__in=ids)).delete()
    # A report's reason may quote the Card.
    Report.objects.filter(card__in=ids).delete()
    log_changes(cards.values_list("id", flat=True))
    cards.update(
        front="",
        form_fields={},
        refs=[],
        tags=[],
        applies_to=[],
        imported=None,
        content_hash="",
        model_base="",
        service_tier="",
        unsourced=True,
        verified=False,
        flagged=False,
        held=False,
        retracted_at=now,
    )
    refresh_cards(touched)
    scrub_after_commit()


def _erase_reactions(reactions: QuerySet[Reaction]) -> None:
    ids = reactions.values("id")
    touched = set(reactions.values_list("card", flat=True))
    revoke_rows(LedgerRow.objects.filter(reaction__in=ids), WITHDRAWN)
    Notice.objects.filter(reaction_id__in=ids).delete()
    reactions.update(
        note="",
        back_evidence={},
        versions=[],
        refs=[],
        content_hash="",
        model_base="",
        service_tier="",
        flagged=False,
        retracted_at=timezone.now(),
    )
    refresh_cards(touched)
    scrub_after_commit()
