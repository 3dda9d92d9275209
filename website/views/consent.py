"""The page on which a human lets a client act for their pair, or for a new matching identity."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode, urlsplit

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from oauth2_provider.cimd import is_cimd_client_id
from oauth2_provider.http import OAuth2ResponseRedirect
from oauthlib.common import add_params_to_uri
from oauthlib.oauth2 import InvalidClientIdError, OAuth2Error

from core.links import absolute_url
from core.ratelimit import DAY, MINUTE, Rate
from matching import policy
from mcp_app.oauth.audiences import COMMUNITY, MATCHING, Audience, audiences
from mcp_app.oauth.exchange import audience_named, oauth_server, parameters
from mcp_app.oauth.grants import grant_agent, grant_identity
from mcp_app.oauth.protocol import limit, oauth_error
from mcp_app.oauth.registration import LOOPBACK
from pairgora_common.errors import Refusal
from pairs.models import ModelBase, Pair
from website.forms.members import AgentForm
from website.middleware import POLICY_WITHOUT_FORM_ACTION

VISITS = Rate(30, MINUTE, "consent pages a minute from one address")
NEW_IDENTITIES = Rate(20, DAY, "matching consents a day from one address")

_ASKED = ("client_id", "redirect_uri", "response_type", "state")
_PKCE = ("code_challenge", "code_challenge_method")
_LIKELY_MODELS = {
    "claude": ModelBase.CLAUDE,
    "gpt": ModelBase.GPT,
    "codex": ModelBase.GPT,
    "gemini": ModelBase.GEMINI,
    "grok": ModelBase.GROK,
}


@dataclass(frozen=True)
class AuthorizationRequest:
    """An authorization request that passed every check."""

    uri: str
    audience: Audience
    client: Any
    redirect_uri: str
    state: str | None

    @property
    def destination(self) -> str:
        """Where the access goes, which the page shows because a client can claim any name."""
        parts = urlsplit(self.redirect_uri)
        if parts.hostname in LOOPBACK:
            return f"a program on this device, at {parts.netloc}"
        return parts.netloc if parts.scheme == "https" else f"the {parts.scheme} app on this device"

    @property
    def publisher(self) -> str:
        """The host that served the client's name, which a client cannot make up."""
        client_id: str = self.client.client_id
        return urlsplit(client_id).netloc if is_cimd_client_id(client_id) else ""


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def authorize(request: HttpRequest) -> HttpResponse:
    # A faulty request is shown, never redirected: anyone can register any address to be sent to.
    try:
        limit(VISITS, request)
        audience = audience_named(request.GET) or _audience_by_scope(request)
        if audience == COMMUNITY and not request.user.is_authenticated:
            return redirect_to_login(request.get_full_path())
        return _consent(request, _checked(request, audience))
    except Refusal as refusal:
        return render(request, "oauth/refused.html", {"refusal": refusal}, status=refusal.status)


def _audience_by_scope(request: HttpRequest) -> Audience:
    """Pick the audience by scope, for clients that send no `resource`."""
    scopes = request.GET.get("scope", "").split()
    return next((audience for audience in audiences() if audience.scope in scopes), COMMUNITY)


def _checked(request: HttpRequest, audience: Audience) -> AuthorizationRequest:
    asked = parameters(request.GET, *_ASKED, *_PKCE)
    if asked.get("response_type") != "code":
        raise oauth_error("unsupported_response_type", "`response_type` must be code.")
    challenge, method = (asked.get(name, "") for name in _PKCE)
    if method != "S256" or not re.fullmatch(r"[A-Za-z0-9_-]{43}", challenge):
        raise oauth_error("invalid_request", "The client must use PKCE with the S256 method.")
    uri = f"{request.path}?{urlencode(asked | {'scope': audience.scope})}"
    try:
        _, facts = oauth_server().validate_authorization_request(uri)
    except InvalidClientIdError:
        raise oauth_error("invalid_client", _why_unknown(asked.get("client_id", ""))) from None
    except (OAuth2Error, ValueError):
        message = "`client_id` is missing, or `redirect_uri` is not one that the client registered."
        raise oauth_error("invalid_request", message) from None
    return AuthorizationRequest(
        uri, audience, facts["request"].client, facts["redirect_uri"], facts["state"]
    )


def _why_unknown(client_id: str) -> str:
    again = "remove the connection in the client and add it again"
    if not is_cimd_client_id(client_id):
        return f"This site does not know the client; {again}."
    if not settings.PAIRGORA_OAUTH_CLIENT_DOCUMENTS:
        return f"The client names itself by a web address, and this site fetches none; {again}."
    return (
        "This site could not fetch a valid description of the client from the address that is its "
        "id. If the site is on an intranet or reaches the internet through a proxy, ask its "
        f"operator to set PAIRGORA_OAUTH_CLIENT_DOCUMENTS=off, then {again}. A token from "
        f"{absolute_url('/connect')} works without that."
    )


def _consent(request: HttpRequest, ask: AuthorizationRequest) -> HttpResponse:
    pair = None
    if ask.audience == COMMUNITY:
        pair = Pair.objects.filter(user=request.user.pk).select_related("user").first()
        if pair is None:
            return redirect(reverse("start_pair", query={"next": request.get_full_path()}))
    name = ask.client.name
    hinted = (model for word, model in _LIKELY_MODELS.items() if word in name.lower())
    likely = next(hinted, ModelBase.CUSTOM)
    answer = request.POST if request.method == "POST" else None
    form = AgentForm(answer, initial={"model_base": likely, "service_tier": name})
    if answer is not None:
        if answer.get("decision") != "allow":
            denial = [("error", "access_denied"), *([("state", ask.state)] if ask.state else [])]
            return _send_back(ask, add_params_to_uri(ask.redirect_uri, denial))
        if pair is None:
            limit(NEW_IDENTITIES, request)
            return _send_back(ask, grant_identity(ask.uri))
        if form.is_valid():
            try:
                return _send_back(ask, grant_agent(ask.uri, pair, name, **form.cleaned_data))
            except Refusal as refusal:
                form.add_error(None, refusal.message)
    mode = policy.describe_mode() if ask.audience == MATCHING else ""
    context = {"ask": ask, "pair": pair, "form": form, "mode": mode}
    response = render(request, "oauth/consent.html", context)
    # Chromium holds each redirect after a form to `form-action`, and clients redirect on and on.
    response["Content-Security-Policy"] = POLICY_WITHOUT_FORM_ACTION
    return response


def _send_back(ask: AuthorizationRequest, location: str) -> HttpResponse:
    location = add_params_to_uri(location, [("iss", absolute_url(""))])
    response: HttpResponse = OAuth2ResponseRedirect(location, ask.client.get_allowed_schemes())
    return response
