"""Answers of last resort: to a wrong host name, to an outage (503), and to a fault (500)."""

import logging
import sys
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.request import split_domain_port, validate_host
from django.template.loader import render_to_string
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from core.db import OUTAGES
from pairgora.api.matching import MATCHING_API
from pairgora_common.errors import Refusal, internal_error, unavailable

logger = logging.getLogger(__name__)

_API_PATHS = ("/api/", "/.well-known/")


def error_reply(path: str, refusal: Refusal) -> Mapping[str, Any]:
    """Word a refusal for the API at this path. Matching has an error form of its own."""
    if path.startswith(MATCHING_API.prefixes):
        return MATCHING_API.service.error_reply(refusal)
    return refusal.as_reply()


def server_error(request: HttpRequest) -> HttpResponse:
    refusal = unavailable("Storage") if isinstance(sys.exception(), OUTAGES) else internal_error()
    headers = {"Retry-After": str(refusal.retry_after)} if refusal.retry_after else {}
    if request.path.startswith(_API_PATHS):
        return JsonResponse(
            error_reply(request.path, refusal), status=refusal.status, headers=headers
        )
    page = render_to_string(f"{refusal.status}.html")
    return HttpResponse(page, status=refusal.status, headers=headers)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not isinstance(exception, DisallowedHost):
        return HttpResponse(render_to_string("400.html"), status=400)
    refusal = _unknown_host(400)
    if request.path.startswith(_API_PATHS):
        return JsonResponse(error_reply(request.path, refusal), status=400)
    return HttpResponse(render_to_string("400.html", {"refusal": refusal}), status=400)


def with_host_check(app: ASGIApp) -> ASGIApp:
    """Give an MCP endpoint's answer to a wrong host name the same words as a page's."""

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        host, _ = split_domain_port(Headers(scope=scope).get("host", ""))
        if validate_host(host, settings.ALLOWED_HOSTS):
            await app(scope, receive, send)
        else:
            reply = error_reply(scope["path"], _unknown_host(421))
            await JSONResponse(reply, 421)(scope, receive, send)

    return checked


def _unknown_host(status: int) -> Refusal:
    logger.warning("A request named another host than that of PAIRGORA_PUBLIC_URL.")
    message = (
        "This site does not answer to that host name. Its operator sets `PAIRGORA_PUBLIC_URL` to "
        "the address that people use, and starts it again."
    )
    return Refusal(status, "unknown_host", message)
