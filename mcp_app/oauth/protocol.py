"""What the OAuth addresses that programs call have in common."""

from collections.abc import Callable
from functools import wraps

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt

from core.db import OUTAGES
from core.ratelimit import Rate, network_of, spend
from pairgora_common.errors import Refusal, unavailable
from pairgora_common.jsondata import too_large

View = Callable[..., HttpResponse]

# No cookie counts at these addresses, so a client that runs in any web page may call them.
_HEADERS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, MCP-Protocol-Version",
    "Cache-Control": "no-store",
}


def oauth_error(code: str, message: str, status: int = 400) -> Refusal:
    return Refusal(status, code, message)


def limit(rate: Rate, request: HttpRequest) -> None:
    spend(rate, network_of(request.META.get("REMOTE_ADDR", "")))


def endpoint(method: str) -> Callable[[View], View]:
    """Decorate a view that takes one method, and give its refusals OAuth's error form."""

    def decorate(view: View) -> View:
        @csrf_exempt
        @wraps(view)
        def guarded(request: HttpRequest, **path: str) -> HttpResponse:
            try:
                if request.method == "OPTIONS":
                    response = HttpResponse(status=204)
                elif request.method == method or (request.method, method) == ("HEAD", "GET"):
                    response = view(request, **path)
                else:
                    response = _refused(oauth_error("invalid_request", f"Use {method}.", 405))
                    response["Allow"] = f"{method}, OPTIONS"
            except Refusal as refusal:
                response = _refused(refusal)
            except (RequestDataTooBig, TooManyFieldsSent):
                response = _refused(too_large())
            except OUTAGES:
                response = _refused(unavailable())
            for name, value in _HEADERS.items():
                response[name] = value
            return response

        return guarded

    return decorate


def _refused(refusal: Refusal) -> HttpResponse:
    body = {"error": refusal.code, "error_description": refusal.message}
    response = JsonResponse(body, status=refusal.status)
    if refusal.retry_after:
        response["Retry-After"] = refusal.retry_after
    return response
