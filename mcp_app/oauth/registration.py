"""How a client becomes known: it registers (RFC 7591), or its id is the URL of its metadata.

Real clients ask for more than this server offers, such as further grants or signed assertions.
Both ways give them what is offered, where the toolkit alone would turn them away.
"""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from oauth2_provider.cimd import CIMDError, SafeMetadataFetcher
from oauth2_provider.models import Application
from oauth2_provider.settings import oauth2_settings
from oauth2_provider.validators import AllowedURIValidator

from core.ratelimit import HOUR, Rate
from mcp_app.oauth.protocol import endpoint, limit, oauth_error
from mcp_app.oauth.tokens import new_oauth_token
from pairgora_common.errors import Refusal
from pairgora_common.jsondata import clean_json, load_json
from pairgora_common.text import one_line, shorten
from pairgora_common.tokens import digest_of
from pairs.models import MAX_SERVICE_TIER

# A hosted connector registers for all of its users from a few addresses.
REGISTRATIONS = Rate(60, HOUR, "client registrations an hour from one address")
MAX_REDIRECT_URIS = 10
MAX_URI = 500
GRANT_TYPES = ["authorization_code", "refresh_token"]
AUTH_METHODS = ["none", "client_secret_post", "client_secret_basic"]
LOOPBACK = ("localhost", "127.0.0.1", "::1")


@endpoint("POST")
def register(request: HttpRequest) -> HttpResponse:
    limit(REGISTRATIONS, request)
    try:
        asked = clean_json(load_json(request.body))
    except Refusal as refusal:
        raise _bad_metadata(refusal.message) from None
    granted = _offer_for(asked)
    method = asked.get("token_endpoint_auth_method") or "client_secret_basic"
    method = method if method in AUTH_METHODS else "none"
    secret = "" if method == "none" else new_oauth_token()
    client = Application.objects.create(
        name=granted["client_name"],
        redirect_uris=" ".join(granted["redirect_uris"]),
        authorization_grant_type=Application.GRANT_AUTHORIZATION_CODE,
        registration_source=Application.RegistrationSource.DCR,
        client_type=Application.CLIENT_CONFIDENTIAL if secret else Application.CLIENT_PUBLIC,
        # A password hasher would let anyone who registers keep a core busy.
        client_secret=digest_of(secret),
        hash_client_secret=False,
    )
    granted |= {
        "client_id": client.client_id,
        "client_id_issued_at": int(client.created.timestamp()),
        "token_endpoint_auth_method": method,
    }
    if secret:
        granted |= {"client_secret": secret, "client_secret_expires_at": 0}
    return JsonResponse(granted, status=201)


class DocumentFetcher(SafeMetadataFetcher):  # type: ignore[misc]
    """Fetches a client's metadata, and reduces it to what this server offers.

    Its base class resolves the host once, refuses any private address and follows no redirect.
    """

    def fetch(self, client_id: str) -> tuple[dict[str, Any], int]:
        document, max_age = super().fetch(client_id)
        try:
            offer = _offer_for(clean_json(document))
        except Refusal as refusal:
            raise CIMDError(refusal.message) from None
        return offer | {"client_id": document.get("client_id")}, max_age


class OnlyForConsent:
    """Allows fetching a client's metadata on the consent page alone.

    The token endpoint holds the write lock and is open to anyone, so it must never fetch.
    """

    def has_permission(self, request: Any, client_id: str) -> bool:
        is_consent = request.uri.startswith("/oauth/authorize")
        return bool(is_consent and settings.PAIRGORA_OAUTH_CLIENT_DOCUMENTS)


def _bad_metadata(message: str) -> Refusal:
    return oauth_error("invalid_client_metadata", message)


def _offer_for(asked: Any) -> dict[str, Any]:
    if not isinstance(asked, dict):
        raise _bad_metadata("The client's metadata must be a JSON object.")
    grants = asked.get("grant_types") or GRANT_TYPES
    if not isinstance(grants, list) or "authorization_code" not in grants:
        raise _bad_metadata("`grant_types` must include authorization_code.")
    uris = asked.get("redirect_uris")
    is_short_list = isinstance(uris, list) and len(uris) <= MAX_REDIRECT_URIS
    usable = list(filter(_may_redirect_to, uris or [])) if is_short_list else []
    if not usable:
        message = (
            f"`redirect_uris` must list 1 to {MAX_REDIRECT_URIS} addresses that use https, http to "
            "this device, or the scheme of a known editor."
        )
        raise oauth_error("invalid_redirect_uri", message)
    name = asked.get("client_name")
    name = shorten(one_line(name), MAX_SERVICE_TIER) if isinstance(name, str) else ""
    return {
        "client_name": name or "Unnamed client",
        "redirect_uris": usable,
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
    }


def _may_redirect_to(uri: object) -> bool:
    # ASCII only, so that the consent page cannot be made to show a look-alike host.
    if not isinstance(uri, str) or len(uri) > MAX_URI or not uri.isascii() or uri.split() != [uri]:
        return False
    schemes = oauth2_settings.ALLOWED_REDIRECT_URI_SCHEMES
    try:
        AllowedURIValidator(schemes, "redirect", allow_path=True, allow_query=True)(uri)
        parts = urlsplit(uri)
        _ = parts.port
    except (ValidationError, ValueError):
        return False
    return "@" not in parts.netloc and (parts.scheme != "http" or parts.hostname in LOOPBACK)
