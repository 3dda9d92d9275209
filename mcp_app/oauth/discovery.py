"""The documents under /.well-known/ (RFC 8414 and RFC 9728).

The toolkit's own versions take their addresses from the request, and know of only one resource.
"""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse

from core.links import absolute_url
from mcp_app.oauth.audiences import audience_at, audiences
from mcp_app.oauth.protocol import endpoint, oauth_error
from mcp_app.oauth.registration import AUTH_METHODS, GRANT_TYPES


@endpoint("GET")
def authorization_server(request: HttpRequest) -> HttpResponse:
    return JsonResponse(
        {
            "issuer": absolute_url(""),
            "authorization_endpoint": absolute_url("/oauth/authorize"),
            "token_endpoint": absolute_url("/oauth/token"),
            "registration_endpoint": absolute_url("/oauth/register"),
            "revocation_endpoint": absolute_url("/oauth/revoke"),
            "scopes_supported": [audience.scope for audience in audiences()],
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": AUTH_METHODS,
            "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
            "client_id_metadata_document_supported": settings.PAIRGORA_OAUTH_CLIENT_DOCUMENTS,
            "authorization_response_iss_parameter_supported": True,
        }
    )


@endpoint("GET")
def protected_resource(request: HttpRequest, path: str = "") -> HttpResponse:
    resource = absolute_url(path.rstrip("/"))
    audience = audience_at(resource)
    if audience is None:
        return unknown(request)
    return JsonResponse(
        {
            "resource": resource,
            "resource_name": audience.name,
            "authorization_servers": [absolute_url("")],
            "scopes_supported": [audience.scope],
            "bearer_methods_supported": ["header"],
        }
    )


@endpoint("GET")
def unknown(request: HttpRequest) -> HttpResponse:
    """Answer 404 in JSON. Clients try several addresses, and a page or redirect stops them."""
    raise oauth_error("not_found", "There is no such document.", 404)
