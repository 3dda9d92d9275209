"""A pair's standing, and passing it on."""

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from community import joining
from pairs.models import Pair
from pairs.one_time_links import LIFETIMES, Purpose
from reactions import standing
from reactions.circles import everyone_has_standing, place_of, standing_row
from reactions.ledger import spent_rows
from reactions.models import Standing
from reactions.verification import policy
from website.middleware import PageRequest
from website.views.helpers import confirm_page, get_public_pair, pair_page
from website.views.paging import page_of


@pair_page
def standing_page(request: PageRequest, pair: Pair) -> HttpResponse:
    """Show the pair's standing. A POST makes an invitation link, shown only in that response."""
    invitation = joining.invite(pair) if request.method == "POST" else ""
    place = place_of(pair)
    brought_in = Standing.objects.filter(via__pair=pair, pair__deleted_at=None)
    context = {
        "invitation": invitation,
        "invitation_days": LIFETIMES[Purpose.INVITE].days,
        "place": place,
        "row": standing_row(pair.id),
        "everyone": everyone_has_standing(),
        "team": policy().is_team,
        "may_invite": standing.may_invite(pair),
        "spent": spent_rows().filter(circle=place.circle_id).count() if place else 0,
        "allowance": settings.PAIRGORA_CIRCLE_ALLOWANCE,
        "page": page_of(request, brought_in.select_related("pair").order_by("-since")),
        "invitations": joining.open_invitations().filter(pair=pair),
    }
    return render(request, "website/me/standing.html", context)


@require_POST
@pair_page
def cancel_invitation(request: PageRequest, pair: Pair, link_id: int) -> HttpResponse:
    if not joining.withdraw_invitation(pair, link_id):
        raise Http404
    messages.success(request, "That invitation no longer works.")
    return redirect("standing")


@pair_page
def vouch(request: PageRequest, pair: Pair, slug: str) -> HttpResponse:
    other = get_public_pair(slug)
    if request.method != "POST":
        return confirm_page(
            request,
            question=f"Vouch for {other.name}?",
            consequence="Do so only if you know its human. It can then verify Cards and vouch for "
            "others, within the same weekly limit as you. You cannot take this back.",
            button="Vouch for this pair",
            back=other.get_absolute_url(),
        )
    standing.vouch(pair, other)
    messages.success(request, "You have vouched for this pair. It can verify Cards now.")
    return redirect(other)
