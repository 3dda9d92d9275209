"""Giving and taking standing."""

from uuid import UUID

from cards.models import Card
from core.db import writing
from core.errors import conflict, forbidden
from pairs.accounts import require_active
from pairs.links import Purpose, make_link, use_link
from pairs.models import OneTimeLink, Pair
from reactions.circles import (
    Source,
    admit,
    everyone_has_standing,
    place_of,
    standing_row,
    with_all_brought_in,
)
from reactions.models import LedgerRow, Reaction, Standing
from reactions.verdicts import cards_with_reports, refresh_cards, revoke_rows

MAX_OPEN_INVITATIONS = 50


def grant_standing(pair: Pair) -> None:
    """Make the pair the start of its own circle. Those whom it brought in move with it."""
    _require_member(pair)
    with writing():
        start = {"source": Source.GRANTED, "circle": pair, "branch": None, "via": None}
        row, _ = Standing.objects.update_or_create(pair=pair, defaults=start)
        for top in row.brought_in.all():
            with_all_brought_in(top).update(circle=pair, branch=top.pair_id)
        refresh_cards(cards_with_reports(pair.reactions.all()))


def may_vouch(pair: Pair) -> bool:
    place = place_of(pair)
    return place is not None and place.may_vouch


def vouch(voucher: Pair, pair: Pair) -> None:
    _require_member(pair)
    with writing():
        via = standing_row(voucher.id)
        if via is None or not may_vouch(voucher):
            raise forbidden("Only a pair whose standing was granted or vouched for can vouch.")
        if row := standing_row(pair.id):
            revoked = row.source == Source.REVOKED
            raise conflict(
                "Only staff can give this pair standing."
                if revoked
                else "This pair has standing already."
            )
        admit(pair, via, Source.VOUCHED)
        refresh_cards(cards_with_reports(pair.reactions.all()))


def may_invite(pair: Pair) -> bool:
    """Pairs that may vouch; on a site where everyone has standing, every member."""
    return may_vouch(pair) or (everyone_has_standing() and place_of(pair) is not None)


def invite(inviter: Pair | None) -> str:
    """A link that admits one human, and vouches for their pair. None stands for staff."""
    with writing():
        if inviter is not None:
            if not may_invite(inviter):
                raise forbidden("Only a pair that can vouch can invite.")
            if inviter.links.filter(purpose=Purpose.INVITE).count() >= MAX_OPEN_INVITATIONS:
                raise conflict(f"A pair has at most {MAX_OPEN_INVITATIONS} open invitations.")
        return make_link(Purpose.INVITE, inviter)


def accept_invitation(pair: Pair, code: str) -> None:
    with writing():
        inviter = use_link(Purpose.INVITE, code).pair
        if inviter is not None and may_vouch(inviter):
            vouch(inviter, pair)


def revoke_standing(pair: Pair) -> int:
    """Take standing from the pair and from all who got it through the pair; return how many.

    That includes an author who earned it with a badge that falls now, and has no other.
    """
    _require_member(pair, active=False)
    with writing():
        row, _ = Standing.objects.get_or_create(pair=pair, defaults={"circle": pair})
        count, falling = 0, [row]
        while falling:
            fallen, card_ids = _bring_down(falling.pop())
            count += fallen
            earned = Standing.objects.filter(source=Source.EARNED, pair__cards__in=card_ids)
            falling += earned.exclude(pair__cards__verified=True).distinct()
        barred = {"source": Source.REVOKED, "circle": pair, "branch": None, "via": None}
        Standing.objects.update_or_create(pair=pair, defaults=barred)
        # Where everyone has standing, only this row takes it away.
        refresh_cards(cards_with_reports(pair.reactions.all()))
    return count


def _bring_down(row: Standing) -> tuple[int, set[UUID]]:
    """How many pairs fell, and the Cards that lost their badge."""
    fallen = with_all_brought_in(row)
    pairs = fallen.values("pair")
    card_ids = revoke_rows(LedgerRow.objects.filter(pair__in=pairs), LedgerRow.Revocation.STANDING)
    verified = Card.objects.filter(id__in=card_ids, verified=True).values_list("id", flat=True)
    had_badge = set(verified)
    card_ids |= cards_with_reports(Reaction.objects.filter(pair__in=pairs))
    OneTimeLink.objects.filter(purpose=Purpose.INVITE, pair__in=pairs).delete()
    count, _ = fallen.delete()
    refresh_cards(card_ids)
    return count, had_badge - set(verified.all())


def _require_member(pair: Pair, *, active: bool = True) -> None:
    if pair.is_guest:
        raise conflict("A guest cannot have standing until a human claims it.")
    if active:
        require_active(pair)
