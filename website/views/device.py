"""The page on which a human allows `pairgora connect` to add their agent clients."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from core.ratelimit import MINUTE, Rate
from mcp_app.oauth.device import answer_grant, clients_of, waiting_grant
from mcp_app.oauth.protocol import limit
from pairgora_common.errors import Refusal
from pairs.models import Pair
from website.middleware import PageRequest
from website.views.helpers import pair_page

TRIES = Rate(30, MINUTE, "sign-in codes a minute from one address")


@never_cache
@pair_page
def allow_device(request: PageRequest, pair: Pair) -> HttpResponse:
    """Ask for the code, then for the human's answer, and then say what was done."""
    code = request.GET.get("user_code", "")
    context: dict[str, object] = {"pair": pair, "code": code}
    status = 200
    try:
        if code:
            limit(TRIES, request)
        if code and request.method == "POST":
            is_allowed = request.POST.get("decision") == "allow"
            answer_grant(pair, code, allow=is_allowed)
            context["answer"] = "allowed" if is_allowed else "denied"
        elif code:
            grant = waiting_grant(code)
            context |= {"code": grant.user_code, "clients": clients_of(grant)}
    except Refusal as refusal:
        context["problem"], status = refusal.message, refusal.status
    return render(request, "oauth/device.html", context, status=status)
