"""Previews of what an admin action would affect, shown before staff give their reason."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import Model, QuerySet

from cards.access import cards_for_staff
from cards.models import Card
from pairs.models import Pair
from reactions.models import LedgerRow, Reaction, ReactionType
from reactions.standing import standing_lost_with
from website.admin.base import page_url

MAX_SHOWN = 200


@dataclass(frozen=True)
class Listing:
    heading: str
    keys: list[str]  # of all rows; if these change before the reason is sent, staff look again
    links: list[tuple[str, str]]  # the address and label of the first of them

    @property
    def more(self) -> int:
        return len(self.keys) - len(self.links)


def _listing(heading: str, rows: QuerySet[Any], keys: Collection[object], label: str) -> Listing:
    shown: QuerySet[Model] = rows.filter(pk__in=keys)[:MAX_SHOWN]
    links = [(page_url(rows.model, row.pk), getattr(row, label)) for row in shown]
    return Listing(heading, sorted(map(str, keys)), links)


def losses_by_revocation(pairs: list[Pair]) -> list[Listing]:
    loss, cards = standing_lost_with(pairs), cards_for_staff().order_by("-created_at")
    return [
        _listing("Pairs that lose standing", Pair.objects.order_by("name"), loss.pair_ids, "name"),
        _listing("Cards that lose the verified badge", cards, loss.badges, "title"),
        _listing("Cards that are disputed no more", cards, loss.disputes, "title"),
    ]


def counterexamples(cards: list[Card]) -> list[Listing]:
    rows = LedgerRow.objects.filter(
        card__in=cards, reaction_type=ReactionType.COUNTEREXAMPLE, revoked_at=None
    )
    keys = list(rows.values_list("reaction", flat=True))
    return [_listing("Counterexamples", Reaction.objects.order_by("created_at"), keys, "note")]
