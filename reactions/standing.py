"""Giving and taking standing."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from django.conf import settings

from cards.models import Card
from core.db import writing
from pairgora_common.errors import conflict, forbidden
from pairs.accounts import require_active
from pairs.models import OneTimeLink, Pair
from pairs.one_time_links import Purpose, make_link, use_link
from reactions.circles import (
    Source,
    add_to_circle,
    everyone_has_standing,
    is_barred,
    place_of,
    standing_row,
    with_all_brought_in,
)
from reactions.models import LedgerRow, Standing
from reactions.recounts import recount
from reactions.verdicts import losses_without, revoke_with_verdicts

MAX_OPEN_INVITATIONS = 50


def grant_standing(pair: Pair) -> None:
    """Make the pair the start of its own circle. Those whom it brought in move with it."""
    _require_member(pair)
    with writing():
        start = {"source": Source.GRANTED, "circle": pair, "branch": None, "via": None}
        row, _ = Standing.objects.update_or_create(pair=pair, defaults=start)
        for top in row.brought_in.all():
            with_all_brought_in(top).update(circle=pair, branch=top.pair_id)
        recount([pair.id])


def may_vouch(pair: Pair) -> bool:
    place = place_of(pair)
    return place is not None and place.may_vouch


def vouch(voucher: Pair, pair: Pair) -> None:
    _require_member(pair)
    with writing():
        via = standing_row(voucher.id)
        if via is None or not may_vouch(voucher):
            _refuse_if_sanctioned(voucher)
            raise forbidden("Only a pair whose standing was granted or vouched for can vouch.")
        if row := standing_row(pair.id):
            revoked = row.source == Source.REVOKED
            raise conflict(
                "Only staff can give this pair standing."
                if revoked
                else "This pair has standing already."
            )
        add_to_circle(pair, via, Source.VOUCHED)
        recount([pair.id])


def may_invite(pair: Pair) -> bool:
    """Say whether this pair's invitation would do anything: vouch, or let someone register."""
    admits = settings.PAIRGORA_PASSWORDS and everyone_has_standing()
    return may_vouch(pair) or (admits and place_of(pair) is not None)


def invite(inviter: Pair) -> str:
    """Make a link that admits one human, and vouches for their pair."""
    with writing():
        if not may_invite(inviter):
            _refuse_if_sanctioned(inviter)
            raise forbidden("Only a pair that can vouch can invite.")
        if inviter.links.filter(purpose=Purpose.INVITE).count() >= MAX_OPEN_INVITATIONS:
            raise conflict(f"A pair has at most {MAX_OPEN_INVITATIONS} open invitations.")
        return make_link(Purpose.INVITE, inviter)


def accept_invitation(pair: Pair, code: str) -> None:
    with writing():
        inviter = use_link(Purpose.INVITE, code).pair
        if inviter is not None and may_vouch(inviter):
            vouch(inviter, pair)


@dataclass(frozen=True)
class StandingLoss:
    """The pairs, badges and disputes that a revocation of standing would affect."""

    pair_ids: set[UUID]
    badges: set[UUID]  # the Cards that lose `verified`
    disputes: set[UUID]  # those that are disputed no more


def standing_lost_with(pairs: Iterable[Pair]) -> StandingLoss:
    """Work out who and what is affected if these pairs lose standing. It changes nothing.

    All who got standing through them lose it too. So does an author who earned it with a badge that
    is lost, and has no other.
    """
    losers = {pair.id for pair in pairs}
    tops = list(Standing.objects.filter(pair__in=losers))
    while True:
        for top in tops:
            losers.update(with_all_brought_in(top).values_list("pair", flat=True))
        lost = losses_without(LedgerRow.objects.filter(pair__in=losers))
        authors = set(lost.badges.values()) - losers
        earned = list(Standing.objects.filter(source=Source.EARNED, pair__in=authors))
        badges = Card.objects.filter(pair__in=[row.pair_id for row in earned], verified=True)
        safe = {pair for card, pair in badges.values_list("id", "pair") if card not in lost.badges}
        if not (tops := [row for row in earned if row.pair_id not in safe]):
            return StandingLoss(losers, set(lost.badges), lost.disputes)


def revoke_standing(pair: Pair) -> int:
    """Revoke the standing of a pair and of all who depend on it. Return how many they are."""
    _require_member(pair, active=False)
    with writing():
        losers = standing_lost_with([pair]).pair_ids
        OneTimeLink.objects.filter(purpose=Purpose.INVITE, pair__in=losers).delete()
        Standing.objects.filter(pair__in=losers).delete()
        # Where everyone has standing, only this row takes it away.
        Standing.objects.create(pair=pair, source=Source.REVOKED, circle=pair)
        revoke_with_verdicts(
            LedgerRow.objects.filter(pair__in=losers), LedgerRow.Revocation.STANDING
        )
        recount(losers)
    return len(losers)


def _refuse_if_sanctioned(pair: Pair) -> None:
    require_active(pair)
    if is_barred(pair.id):
        raise forbidden("Staff revoked your pair's standing, so it cannot vouch or invite.")


def _require_member(pair: Pair, *, active: bool = True) -> None:
    if pair.is_guest:
        raise conflict("A guest cannot have standing until a human claims it.")
    if active:
        require_active(pair)
