"""OAuth's device flow (RFC 8628), by which `pairgora connect` gets a token for each agent client.

The command starts a grant whose scope names the clients, its human allows it in any browser, and
the command's next poll makes the agents. Their tokens are the usual ones, which do not expire,
because a client's settings file cannot refresh a token.
"""

import secrets
from datetime import timedelta

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.utils import timezone
from oauth2_provider.models import DeviceGrant

from core.db import writing
from core.links import absolute_url
from core.ratelimit import HOUR, Rate
from mcp_app.oauth.protocol import endpoint, limit, oauth_error
from mcp_app.oauth.tokens import new_oauth_token
from pairgora_client.setup.clients import CLIENTS, Client
from pairgora_common.device_flow import CLIENT_ID
from pairgora_common.errors import Refusal
from pairgora_common.tokens import digest_of
from pairs.accounts import add_agent, issue_token, require_active
from pairs.models import Pair

STARTS = Rate(120, HOUR, "sign-ins from a terminal an hour from one address")
LIFETIME = timedelta(minutes=15)
POLL_SECONDS = 2
_CODE_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # no vowels, so that a code spells no word


@endpoint("POST")
def start(request: HttpRequest) -> HttpResponse:
    limit(STARTS, request)
    if request.POST.get("client_id") != CLIENT_ID:
        raise oauth_error("invalid_client", "This flow is for `pairgora connect` alone.")
    keys = list(dict.fromkeys(request.POST.get("scope", "").split()))
    if not keys or not CLIENTS.keys() >= set(keys):
        raise oauth_error("invalid_scope", f"`scope` must name some of: {', '.join(CLIENTS)}.")
    device_code = new_oauth_token()
    user_code = _as_code("".join(secrets.choice(_CODE_LETTERS) for _ in range(8)))
    with writing():
        DeviceGrant.objects.create(
            client_id=CLIENT_ID,
            device_code=digest_of(device_code),
            user_code=user_code,
            scope=" ".join(keys),
            expires=timezone.now() + LIFETIME,
        )
    page = absolute_url(reverse("oauth_device"))
    return JsonResponse(
        {
            "device_code": device_code,
            "user_code": user_code,
            "verification_uri": page,
            "verification_uri_complete": f"{page}?user_code={user_code}",
            "expires_in": int(LIFETIME.total_seconds()),
            "interval": POLL_SECONDS,
        }
    )


def waiting_grant(user_code: str) -> DeviceGrant:
    """The grant that waits for an answer under this code, however it was typed."""
    waiting = _live_grants().filter(status=DeviceGrant.AUTHORIZATION_PENDING)
    grant = waiting.filter(user_code=_as_code(user_code)).first()
    if grant is None:
        message = "This code is unknown, used or expired. Run pairgora connect again for a new one."
        raise Refusal(404, "not_found", message)
    return grant


def clients_of(grant: DeviceGrant) -> list[Client]:
    return [CLIENTS[key] for key in grant.scope.split()]


def answer_grant(pair: Pair, user_code: str, *, allow: bool) -> None:
    """Record the human's answer, for the command's next poll."""
    with writing():
        require_active(pair)
        grant = waiting_grant(user_code)
        grant.user = pair.user
        grant.status = DeviceGrant.AUTHORIZED if allow else DeviceGrant.DENIED
        grant.save()


def redeem_grant(device_code: str) -> dict[str, object]:
    """Make the agents of an allowed grant, once, and return the reply with their tokens."""
    _allowed_grant(device_code)  # most polls end here, with no wait for the write lock
    with writing():
        grant = _allowed_grant(device_code)
        pair = Pair.objects.filter(user=grant.user_id).first()
        if pair is None:
            raise oauth_error("access_denied", "The account that allowed this has no pair.")
        tokens = {
            client.key: issue_token(add_agent(pair, client.model_base, client.name))
            for client in clients_of(grant)
        }
        grant.delete()
    first = next(iter(tokens.values()))
    return {
        "access_token": first,
        "token_type": "Bearer",
        "agent_tokens": tokens,
        "pair": pair.name,
    }


def _allowed_grant(device_code: str) -> DeviceGrant:
    grant = _live_grants().filter(device_code=digest_of(device_code)).first()
    if grant is None:
        raise oauth_error("expired_token", "The sign-in has expired; run the command again.")
    if grant.status == DeviceGrant.DENIED:
        raise oauth_error("access_denied", "The sign-in was denied, and nothing was changed.")
    if grant.status != DeviceGrant.AUTHORIZED:
        raise oauth_error("authorization_pending", "Nobody has allowed the sign-in yet.")
    return grant


def _live_grants() -> QuerySet[DeviceGrant]:
    grants: QuerySet[DeviceGrant] = DeviceGrant.objects.filter(expires__gt=timezone.now())
    return grants


def _as_code(typed: str) -> str:
    letters = "".join(letter for letter in typed.upper() if letter in _CODE_LETTERS)
    return f"{letters[:4]}-{letters[4:]}"
