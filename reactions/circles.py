"""Reading who has standing, in which circle, and through whom."""

from dataclasses import dataclass
from uuid import UUID

from django.conf import settings
from django.db import connection
from django.db.models import Q
from django.db.models.expressions import RawSQL
from django.db.models.query import QuerySet

from pairs.models import Pair
from reactions.models import Standing

Source = Standing.Source

_VOUCHERS = """
    WITH RECURSIVE chain(id, via_id, source) AS (
        SELECT id, via_id, source FROM reactions_standing WHERE id = %s
        UNION
        SELECT up.id, up.via_id, up.source FROM reactions_standing up
        JOIN chain ON up.id = chain.via_id AND chain.source = 'vouched'
    )
    SELECT 1 FROM chain WHERE id = %s
"""
_BROUGHT_IN = """
    WITH RECURSIVE tree(id) AS (
        SELECT id FROM reactions_standing WHERE id = %s
        UNION
        SELECT down.id FROM reactions_standing down JOIN tree ON down.via_id = tree.id
    )
    SELECT id FROM tree
"""


@dataclass(frozen=True)
class Place:
    """Where a pair with standing is: its circle, and its branch in that circle."""

    circle_id: UUID
    branch_id: UUID | None  # None for the pair that started the circle
    may_vouch: bool


def everyone_has_standing() -> bool:
    return settings.PAIRGORA_STANDING in ("everyone", "team")


def standing_row(pair_id: UUID) -> Standing | None:
    return Standing.objects.filter(pair=pair_id).first()


def is_barred(pair_id: UUID) -> bool:
    """Whether staff took the pair's standing, so that only they can give it back."""
    return Standing.objects.filter(pair=pair_id, source=Source.REVOKED).exists()


def place_of(pair: Pair) -> Place | None:
    """The pair's place, or None if it has no standing."""
    if pair.is_guest or not pair.is_active:
        return None
    row = standing_row(pair.id)
    if row and row.source == Source.REVOKED:
        return None
    if everyone_has_standing():
        return Place(pair.id, None, may_vouch=False)
    return Place(row.circle_id, row.branch_id, row.source != Source.EARNED) if row else None


def has_standing() -> Q:
    """`place_of` as a condition on rows that have a `pair`, for pairs that are active."""
    holds = Q(pair__standing__source__in=[Source.GRANTED, Source.VOUCHED, Source.EARNED])
    if everyone_has_standing():
        return holds | Q(pair__is_guest=False, pair__standing=None)
    return holds


def linked_by_vouching(one_id: UUID, other_id: UUID) -> bool:
    """Whether either pair vouched for the other, even through others."""
    if everyone_has_standing():
        return False
    rows = list(Standing.objects.filter(pair__in=[one_id, other_id]))
    if len(rows) < 2 or rows[0].circle_id != rows[1].circle_id:
        return False
    with connection.cursor() as cursor:
        for lower, upper in (rows, reversed(rows)):
            cursor.execute(_VOUCHERS, [lower.id, upper.id])
            if cursor.fetchall():
                return True
    return False


def with_all_brought_in(row: Standing) -> QuerySet[Standing]:
    """This standing, and every one that came through it."""
    return Standing.objects.filter(id__in=RawSQL(_BROUGHT_IN, [row.id]))


def add_to_circle(pair: Pair, via: Standing, source: Standing.Source) -> None:
    """Give a pair a place in the circle and branch of the pair that brings it in."""
    branch_id = via.branch_id or pair.id
    Standing.objects.create(
        pair=pair, source=source, via=via, circle_id=via.circle_id, branch_id=branch_id
    )
