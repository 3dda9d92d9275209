"""Leaving for the single sign-on provider, and coming back."""

from allauth.account.utils import get_next_redirect_url
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from core.ratelimit import MINUTE, Rate, network_of, spend
from website.middleware import POLICY_WITHOUT_FORM_ACTION
from website.sign_in.openid_connect import CONNECT, Exchange, provider_is_away
from website.views.helpers import confirm_page

# Each holds a thread while the provider answers.
TRIPS = Rate(240, MINUTE, "single sign-on steps a minute from one address")


@never_cache
@require_safe
def start(request: HttpRequest) -> HttpResponse:
    return _to_provider(request, "login")


@login_required
def connect(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return _to_provider(request, CONNECT)
    _require_provider()
    response = confirm_page(
        request,
        question=f"Connect {settings.PAIRGORA_OIDC_NAME}?",
        consequence="The identity that you sign in with there will open this account.",
        button="Connect it",
        back=reverse("settings"),
    )
    response["Content-Security-Policy"] = POLICY_WITHOUT_FORM_ACTION
    return response


@never_cache
def callback(request: HttpRequest, provider_id: str) -> HttpResponse:
    view = OAuth2CallbackView.adapter_view(_exchange(request))
    try:
        response: HttpResponse = view(request)
    except OSError as error:
        raise provider_is_away(error) from error
    return response


def _to_provider(request: HttpRequest, process: str) -> HttpResponse:
    provider = _exchange(request).get_provider()
    try:
        response: HttpResponse = provider.redirect(request, process, get_next_redirect_url(request))
    except OSError as error:
        raise provider_is_away(error) from error
    return response


def _exchange(request: HttpRequest) -> Exchange:
    _require_provider()
    spend(TRIPS, network_of(request.META["REMOTE_ADDR"]))
    return Exchange(request)


def _require_provider() -> None:
    if not settings.PAIRGORA_OIDC_ISSUER:
        raise Http404
