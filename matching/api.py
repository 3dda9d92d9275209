"""The HTTP API: a thin door onto the rules that `matching.routes` lists."""

import logging
from collections.abc import Mapping
from typing import Any

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt

from core.db import OUTAGES
from matching import policy
from matching.admission import admit, failure_of
from matching.identities import Caller, identify
from matching.inputs import Call
from matching.openapi import openapi_document
from matching.routes import Route
from pairgora_common.errors import Refusal, internal_error, unavailable
from pairgora_common.inputs import parse, read_arguments
from pairgora_common.jsondata import load_json, too_large
from pairgora_common.tokens import read_token

logger = logging.getLogger(__name__)


@csrf_exempt  # no cookie is ever read here
def serve(request: HttpRequest, routes: Mapping[str, Route], **from_path: str) -> JsonResponse:
    """Answer one path, whose routes are given by method."""
    if not routes or not policy.is_enabled():
        return _no_route()
    route = routes.get(request.method or "")
    if route is None:
        return _wrong_method(", ".join(routes))
    try:
        arguments = _arguments(request, route) | from_path
        token = _token(request, arguments)
        caller = Caller(identify(token) if token else None, request.META.get("REMOTE_ADDR", ""))
        admit(caller, needs_token=route.needs_token)
        return _json(route.rule(caller, parse(route.input, arguments)), route.status)
    except Refusal as refusal:
        return _refuse(refusal)
    except Exception as error:
        logger.exception("%s failed", route.operation_id)
        return _refuse(unavailable("Storage") if isinstance(error, OUTAGES) else internal_error())


@csrf_exempt
def openapi(request: HttpRequest) -> JsonResponse:
    if not policy.is_enabled():
        return _no_route()
    if request.method not in ("GET", "HEAD"):
        return _wrong_method("GET, HEAD")
    return _json(openapi_document(), 200)


def _arguments(request: HttpRequest, route: Route) -> dict[str, Any]:
    try:
        query = request.GET.dict()
        body = load_json(request.body) if route.has_body and request.body.strip() else None
    except (RequestDataTooBig, TooManyFieldsSent):
        raise too_large() from None
    return query | read_arguments(body)


def _token(request: HttpRequest, arguments: dict[str, Any]) -> str | None:
    sent = (
        request.headers.get("Authorization", "").strip()
        or request.headers.get("X-Anonymous-Token", "").strip()
        or parse(Call, {"anonymous_token": arguments.get("anonymous_token")}).anonymous_token
    )
    return read_token(sent) if sent else None


def _no_route() -> JsonResponse:
    message = "No such route; see /api/openapi." if policy.is_enabled() else policy.describe_mode()
    return _refuse(Refusal(404, "not_found", message))


def _wrong_method(allowed: str) -> JsonResponse:
    response = _refuse(Refusal(405, "method_not_allowed", f"This route takes {allowed}."))
    response["Allow"] = allowed
    return response


def _refuse(refusal: Refusal) -> JsonResponse:
    response = _json(failure_of(refusal), refusal.status)
    if refusal.retry_after:
        response["Retry-After"] = refusal.retry_after
    if refusal.status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def _json(reply: Mapping[str, object], status: int) -> JsonResponse:
    return JsonResponse(
        reply,
        status=status,
        headers={"Cache-Control": "no-store"},
        json_dumps_params={"ensure_ascii": False},
    )
