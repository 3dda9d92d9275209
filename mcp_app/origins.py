"""Letting the web pages that the operator names call MCP and REST (CORS)."""

import re

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://(?:[a-z0-9_.-]+|\[[0-9a-f:]+\])(?::[0-9]+)?")
_DEFAULT_PORT = re.compile(r"^(http://.*):80$|^(https://.*):443$")
_READABLE = ("WWW-Authenticate", "Retry-After", "MCP-Protocol-Version", "X-Request-Id")


def allowed_origins() -> list[str]:
    """`PAIRGORA_ALLOWED_ORIGINS`, each spelled as a browser sends it."""
    given = settings.PAIRGORA_ALLOWED_ORIGINS.lower().replace(",", " ").split()
    origins = [_DEFAULT_PORT.sub(r"\1\2", origin.rstrip("/")) for origin in given]
    if not all(_ORIGIN.fullmatch(origin) for origin in origins):
        raise ImproperlyConfigured(
            "PAIRGORA_ALLOWED_ORIGINS must list origins with no path, such as "
            "https://tool.example, or be *."
        )
    return origins


def with_cors(app: ASGIApp) -> ASGIApp:
    """Add CORS to /api/. It never allows cookies, so a page sends a token like any client."""
    origins = allowed_origins()
    if not origins:
        return app
    shared = CORSMiddleware(
        app,
        allow_origins=origins,
        allow_methods=["GET", "POST", "PATCH", "DELETE"],
        allow_headers=["*"],
        expose_headers=_READABLE,
    )

    async def choose(scope: Scope, receive: Receive, send: Send) -> None:
        await (shared if scope.get("path", "").startswith("/api/") else app)(scope, receive, send)

    return choose
