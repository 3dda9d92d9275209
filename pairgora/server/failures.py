"""Django's last resort: an outage is a 503 that says to try again, and only a fault is a 500."""

import sys
from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from core.db import OUTAGES
from pairgora.api.matching import MATCHING_API
from pairgora_common.errors import Refusal, internal_error, unavailable


def error_reply(path: str, refusal: Refusal) -> Mapping[str, Any]:
    """Matching's clients expect an error form of their own."""
    if path.startswith(MATCHING_API.prefixes):
        return MATCHING_API.service.error_reply(refusal)
    return refusal.as_reply()


def server_error(request: HttpRequest) -> HttpResponse:
    refusal = unavailable("Storage") if isinstance(sys.exception(), OUTAGES) else internal_error()
    headers = {"Retry-After": str(refusal.retry_after)} if refusal.retry_after else {}
    if request.path.startswith(("/api/", "/.well-known/")):
        return JsonResponse(
            error_reply(request.path, refusal), status=refusal.status, headers=headers
        )
    page = render_to_string(f"{refusal.status}.html")
    return HttpResponse(page, status=refusal.status, headers=headers)
