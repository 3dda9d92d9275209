"""How much of its allowance each circle has used."""

from collections import Counter
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Count, QuerySet

from pairs.models import Pair
from reactions import verification
from reactions.circles import Source, everyone_has_standing
from reactions.ledger import spent_rows


@dataclass(frozen=True)
class CircleUse:
    circle_id: UUID
    pairs: int
    spent: int
    allowance: int
    full_branches: int

    @property
    def is_full(self) -> bool:
        return self.spent >= self.allowance

    @property
    def runs_out(self) -> bool:
        return self.is_full or self.full_branches > 0


def circle_uses() -> list[CircleUse]:
    """Return the use of every circle that has an active pair. Those that run out come first."""
    return _uses(_sizes())


def circles_running_out() -> int:
    spending = spent_rows().values("circle")
    return sum(use.runs_out for use in _uses(_sizes(among=spending)))


def lacks_circles() -> bool:
    """Whether no Card can become verified, for want of two circles."""
    return not everyone_has_standing() and len(_sizes()) < 2


def _sizes(among: QuerySet[Any, Any] | None = None) -> dict[UUID, int]:
    acting = Pair.objects.filter(
        is_guest=False, suspended_at=None, deleted_at=None, deactivated_at=None
    ).exclude(standing__source=Source.REVOKED)
    circle = "id" if everyone_has_standing() else "standing__circle"
    chosen = {f"{circle}__isnull": False} if among is None else {f"{circle}__in": among}
    return dict(acting.filter(**chosen).values_list(circle).annotate(Count("slug")))


def _uses(sizes: dict[UUID, int]) -> list[CircleUse]:
    spent, full_branches = Counter[UUID](), Counter[UUID]()
    for circle, branch, used in spent_rows().values_list("circle", "branch").annotate(Count("id")):
        spent[circle] += used
        full_branches[circle] += branch is not None and used >= verification.BRANCH_ALLOWANCE
    allowance = settings.PAIRGORA_CIRCLE_ALLOWANCE
    uses = [
        CircleUse(circle, pairs, spent[circle], allowance, full_branches[circle])
        for circle, pairs in sizes.items()
    ]
    return sorted(uses, key=lambda use: (not use.runs_out, -use.spent, -use.pairs, use.circle_id))
