"""Secret links that work once: signing in, claiming, invitations, the first staff account."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils import timezone

from core.db import writing
from core.links import absolute_url
from pairgora_common.errors import Refusal
from pairgora_common.tokens import LINK_PREFIX, digest_of, new_token
from pairs.models import OneTimeLink, Pair

Purpose = OneTimeLink.Purpose

# A claim link does not expire: it is a guest's only way to a human.
LIFETIMES = {
    Purpose.LOGIN: timedelta(days=7),
    Purpose.INVITE: timedelta(days=14),
    Purpose.SETUP: timedelta(days=1),
}


def make_link(purpose: Purpose, pair: Pair | None = None, *, staff: User | None = None) -> str:
    """Make a link and return its URL, `/<purpose>/<code>`. Only the code's hash is kept."""
    code = new_token(LINK_PREFIX)
    lifetime = LIFETIMES.get(purpose)
    OneTimeLink.objects.create(
        purpose=purpose,
        pair=pair,
        staff=staff,
        digest=digest_of(code),
        expires_at=timezone.now() + lifetime if lifetime else None,
    )
    return absolute_url(f"/{purpose}/{code}")


def live_links(purpose: Purpose) -> QuerySet[OneTimeLink]:
    """The links that still work. An invitation stops when its maker is suspended or leaves."""
    unexpired = Q(expires_at=None) | Q(expires_at__gt=timezone.now())
    links = OneTimeLink.objects.select_related("pair").filter(unexpired, purpose=purpose)
    if purpose != Purpose.INVITE:
        return links
    of_staff = Q(staff__is_staff=True, staff__is_active=True, staff__pair__suspended_at=None)
    return links.filter(Q(staff=None) | of_staff, pair__suspended_at=None)


def find_link(purpose: Purpose, code: str) -> OneTimeLink:
    """Look at a link without using it up."""
    link = live_links(purpose).filter(digest=digest_of(code)).first()
    if link is None:
        raise Refusal(404, "not_found", "This link is used up, expired, cancelled or mistyped.")
    return link


def use_link(purpose: Purpose, code: str) -> OneTimeLink:
    """Use a link up. Call it in the same `writing()` as the act that it allows."""
    with writing():
        link = find_link(purpose, code)
        OneTimeLink.objects.filter(id=link.id).delete()
        return link
