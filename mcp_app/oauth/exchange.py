"""The token and revocation endpoints."""

from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from oauth2_provider.oauth2_backends import get_oauthlib_core
from oauthlib.oauth2 import OAuth2Error

from core.db import writing
from core.ratelimit import MINUTE, Rate
from mcp_app.oauth.audiences import Audience, audience_at, audiences
from mcp_app.oauth.device import redeem_grant
from mcp_app.oauth.protocol import endpoint, limit, oauth_error
from mcp_app.oauth.registration import GRANT_TYPES
from pairgora_common import device_flow
from pairgora_common.text import clean_text
from pairgora_common.tokens import digest_of

EXCHANGES = Rate(120, MINUTE, "token requests a minute from one address")
MAX_PARAMETER = 4_000

_CLIENT = ("client_id", "client_secret")


@cache
def oauth_server() -> Any:
    return get_oauthlib_core().server


def parameters(given: QueryDict, *names: str) -> dict[str, str]:
    """Return these parameters alone, as oauthlib makes an attribute of any name it gets."""
    for name in names:
        values = given.getlist(name)
        if len(values) > 1 or any(len(v) > MAX_PARAMETER or clean_text(v) != v for v in values):
            raise oauth_error("invalid_request", f"`{name}` is repeated, too long or not text.")
    return {name: value for name in names if (value := given.get(name))}


def audience_named(given: QueryDict) -> Audience | None:
    """The service that the `resource` parameters name, if there are any."""
    named = {audience_at(resource) for resource in given.getlist("resource") if resource}
    if None in named or len(named) > 1:
        choices = " or ".join(audience.resource for audience in audiences())
        raise oauth_error("invalid_target", f"`resource` must be {choices}.")
    return named.pop() if named else None


@endpoint("POST")
def token(request: HttpRequest) -> HttpResponse:
    limit(EXCHANGES, request)
    is_connect = request.POST.get("client_id") == device_flow.CLIENT_ID
    if is_connect and request.POST.get("grant_type") == device_flow.GRANT_TYPE:
        return JsonResponse(redeem_grant(request.POST.get("device_code", "")))
    # `scope` is left out: a token always has the one scope of its audience.
    names = ("grant_type", "code", "code_verifier", "redirect_uri", "refresh_token")
    asked = parameters(request.POST, *_CLIENT, *names)
    if asked.get("grant_type") not in GRANT_TYPES:
        message = f"Send a form whose `grant_type` is {' or '.join(GRANT_TYPES)}."
        raise oauth_error("unsupported_grant_type", message)
    if "code" in asked:
        asked["code"] = digest_of(asked["code"])
    if audience := audience_named(request.POST):
        asked["resource"] = audience.resource
    return _answer(oauth_server().create_token_response, request, asked)


@endpoint("POST")
def revoke(request: HttpRequest) -> HttpResponse:
    limit(EXCHANGES, request)
    asked = parameters(request.POST, *_CLIENT, "token", "token_type_hint")
    return _answer(oauth_server().create_revocation_response, request, asked)


def _answer(act: Callable[..., Any], request: HttpRequest, asked: dict[str, str]) -> HttpResponse:
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    if (basic := request.headers.get("Authorization", "")).isascii():
        headers["HTTP_AUTHORIZATION"] = basic
    try:
        with writing():  # a code or refresh token that arrives twice at once is good once
            headers, body, status = act(request.path, "POST", urlencode(asked), headers)
    except OAuth2Error as error:
        headers, body, status = error.headers, error.json, error.status_code
    return HttpResponse(body, status=status, headers=headers | {"Content-Type": "application/json"})
