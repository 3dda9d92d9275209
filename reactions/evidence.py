"""The Cards that a ledger row rests on, which are called its grounds.

A row rests on each Card of its own pair that its reaction cites. A mark or vote whose only sources
are Cards of this site also rests on those, and counts while one of them is public.
"""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Exists, F, OuterRef, QuerySet

from cards.access import visible_cards
from cards.inputs import card_id_in, cited_card_ids
from cards.models import Card
from reactions.inputs import POLAR_TYPES
from reactions.models import LedgerRow, Reaction


@dataclass(frozen=True)
class Grounds:
    cards: list[Card]
    evidence: Card | None  # the oldest that is the pair's own, which the proof shows


def grounds_of(reaction: Reaction) -> Grounds | None:
    """Return the Cards that make a reaction count, or None if it cites nothing that can."""
    public = visible_cards(None).filter(id__in=cited_card_ids(reaction.refs))
    cited = list(public.order_by("created_at"))
    own = [card for card in cited if card.pair_id == reaction.pair_id and not card.flagged]
    evidence = own[0] if own else None
    if reaction.reaction_type not in POLAR_TYPES:
        return Grounds(own, evidence) if own else None
    if any("url" in ref and not card_id_in(ref["url"]) for ref in reaction.refs):
        return Grounds(own, evidence)
    return Grounds(cited, evidence) if cited else None


def rows_without_grounds(withdrawn: Collection[UUID] | QuerySet[Card]) -> QuerySet[LedgerRow]:
    """The ledger rows to revoke, now that these Cards are no longer public."""
    links = LedgerRow.grounds.through.objects.filter(card__in=withdrawn)
    another = visible_cards(None).filter(ground_of=OuterRef("ledgerrow"))
    fatal = links.filter(card__pair=F("ledgerrow__pair")) | links.exclude(Exists(another))
    return LedgerRow.objects.filter(id__in=fatal.values("ledgerrow"))
