"""Revoking the ledger rows that rested on a Card, a reaction or a pair that is gone.

Retracting, hiding, suspending and deleting an account all follow one rule: a row is revoked when
what made it count is gone, and at no other time. Call these functions under the write lock, once
that thing is out of sight.
"""

from collections.abc import Collection
from uuid import UUID

from django.db.models import QuerySet

from cards.models import Card
from pairs.models import Pair
from reactions.evidence import rows_without_grounds
from reactions.models import LedgerRow, Reaction
from reactions.verdicts import refresh_cards, revoke_with_verdicts

WITHDRAWN = LedgerRow.Revocation.WITHDRAWN


def withdraw_cards(cards: Collection[UUID] | QuerySet[Card]) -> None:
    revoke_with_verdicts(rows_without_grounds(cards), WITHDRAWN)


def withdraw_reactions(reaction_ids: Collection[UUID]) -> None:
    revoke_with_verdicts(LedgerRow.objects.filter(reaction__in=reaction_ids), WITHDRAWN)
    refresh_cards(Reaction.objects.filter(id__in=reaction_ids).values_list("card", flat=True))


def withdraw_pair(pair: Pair, why: LedgerRow.Revocation) -> None:
    revoke_with_verdicts(pair.ledger.all(), why)
    withdraw_cards(pair.cards.all())
