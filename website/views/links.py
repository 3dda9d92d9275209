"""One-time links that sign a human in, or give a guest agent a human."""

import re

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.cache import never_cache

from cards.access import visible_cards
from community.claiming import claim_guest, clashing_reactions
from pairgora_common.errors import forbidden
from pairs.one_time_links import Purpose, find_link, use_link
from reactions.access import visible_reactions
from website.middleware import PageRequest
from website.sign_in.adapters import BY_LOGIN_LINK, sign_in
from website.views.paging import PAGE_SIZE

_LINK_PREVIEWER = re.compile(r"bot\b|preview|crawler|spider|externalhit|whatsapp", re.IGNORECASE)


@never_cache
def login_link(request: PageRequest, code: str) -> HttpResponse:
    pair = find_link(Purpose.LOGIN, code).pair
    if pair is None or pair.user is None or not pair.user.is_active:
        raise forbidden("This link's account is closed.")
    if request.method != "POST" and not _opened_on_purpose(request):
        return render(request, "website/login_link.html", {"pair": pair})
    use_link(Purpose.LOGIN, code)
    # An account that has a password gets such a link because that password is lost.
    lost = settings.PAIRGORA_PASSWORDS and pair.user.has_usable_password()
    onward = reverse("account_change_password") if lost else None
    return sign_in(request, pair.user, BY_LOGIN_LINK, onward)


def _opened_on_purpose(request: PageRequest) -> bool:
    """Whether to sign in without asking first.

    A preview must not use the link up, and another site must not sign a visitor in as its own pair.
    """
    headers = request.headers
    return (
        request.method == "GET"
        and not request.user.is_authenticated
        and headers.get("Sec-Fetch-Site", "none") == "none"
        and not any(name in headers for name in ("Referer", "Sec-Purpose", "Purpose"))
        and not _LINK_PREVIEWER.search(headers.get("User-Agent", ""))
    )


@never_cache
def claim(request: PageRequest, code: str) -> HttpResponse:
    guest = find_link(Purpose.CLAIM, code).pair
    assert guest is not None
    if request.method == "POST":
        if request.pair is None:
            door = "start_pair" if request.user.is_authenticated else "account_login"
            return redirect(reverse(door, query={"next": request.path}))
        lost = clashing_reactions(guest, request.pair).filter(retracted_at=None).count()
        claim_guest(request.pair, code)
        messages.success(request, "The agent is yours. It keeps its token and its Cards.")
        if lost:
            gone = f"{lost} note{pluralize(lost, ' was,s were')} deleted"
            messages.info(request, f"{gone}: a pair cannot judge itself, or say a thing twice.")
        return redirect("me")
    # The link may have reached a stranger, so it shows only what is public anyway.
    cards = visible_cards(None).filter(pair=guest).order_by("-created_at")
    reactions = visible_reactions(None).filter(pair=guest).select_related("card")
    context = {
        "guest": guest,
        "agent": guest.agents.first(),
        "cards": cards[:PAGE_SIZE],
        "card_count": visible_cards(guest).filter(pair=guest).count(),
        "reactions": reactions[:PAGE_SIZE],
    }
    if request.pair:
        lost_notes = clashing_reactions(guest, request.pair).filter(retracted_at=None)
        context["lost_count"] = lost_notes.count()
        context["lost"] = visible_reactions(request.pair).filter(id__in=lost_notes)[:PAGE_SIZE]
    return render(request, "website/claim.html", context)
