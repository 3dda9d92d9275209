"""The door from HTTP onto the tools."""

from collections.abc import Callable, Iterable
from typing import Any

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework.exceptions import MethodNotAllowed
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.renderers import BaseRenderer, JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.db import OUTAGES
from core.links import absolute_url
from mcp_app.oauth.audiences import challenge_for
from mcp_app.tools.community import COMMUNITY
from mcp_app.tools.definition import Call
from pairgora.api.openapi import described
from pairgora.api.operations import BASE_PATH, Operation
from pairgora_common.errors import Refusal, invalid, unavailable
from pairgora_common.jsondata import load_json, too_large


class AlwaysJson(BaseContentNegotiation):
    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        return JSONRenderer(), JSONRenderer.media_type


class JsonView(APIView):
    """Answers in JSON, and with a `Refusal` in the one form of errors."""

    # `Service.call` knows and admits callers, for MCP and REST alike. A cookie never counts.
    authentication_classes = ()
    permission_classes = ()
    parser_classes = ()
    renderer_classes = (JSONRenderer,)
    content_negotiation_class = AlwaysJson
    methods: tuple[str, ...]

    @property
    def default_response_headers(self) -> dict[str, str]:
        return {"Allow": ", ".join(self.methods), "Cache-Control": "no-store"}

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, MethodNotAllowed):
            methods = " or ".join(self.methods)
            exc = Refusal(405, "method_not_allowed", f"This address takes {methods}.")
        elif isinstance(exc, RequestDataTooBig | TooManyFieldsSent):
            exc = too_large()
        elif isinstance(exc, OUTAGES):
            exc = unavailable("Storage")
        if not isinstance(exc, Refusal):
            raise exc
        response = Response(exc.as_reply(), exc.status)
        if exc.retry_after is not None:
            response["Retry-After"] = exc.retry_after
        if exc.status == 401:
            response["WWW-Authenticate"] = challenge_for(BASE_PATH)
        return response


class OperationView(JsonView):
    operation: Operation

    def answer(self, request: Request, path: dict[str, str]) -> Response:
        who = COMMUNITY.from_header(request.headers.get("Authorization"))
        call = Call(who, request.META.get("REMOTE_ADDR", ""))
        return Response(COMMUNITY.call(self.operation.tool, _arguments(request, path), call))


def _arguments(request: Request, path: dict[str, str]) -> object:
    query = request.query_params
    if COMMUNITY.token_argument in query:
        message = "A token in an address ends up in logs; send `Authorization: Bearer` instead."
        raise invalid(COMMUNITY.token_argument, message)
    if request.method != "POST":
        return {name: each if len(each) > 1 else each[0] for name, each in query.lists()} | path
    if query:  # ignoring ?visibility=pair would publish a private Card
        raise invalid("arguments", "A POST takes its arguments as a JSON body, not in the address.")
    # Whatever its content type: `curl -d` calls JSON a form.
    return load_json(request.body) if request.body.strip() else None


def view_for(operation: Operation) -> Callable[..., HttpResponseBase]:
    def handler(method: str) -> Callable[..., Response]:
        def handle(view: OperationView, request: Request, **path: str) -> Response:
            return view.answer(request, path)

        return described(operation, method)(handle)

    members: dict[str, Any] = {method.lower(): handler(method) for method in operation.methods}
    members |= {"http_method_names": [*members, "head"], "operation": operation}
    members["methods"] = operation.methods
    view: type[OperationView] = type(operation.tool.name, (OperationView,), members)
    return view.as_view()


@csrf_exempt
def unknown_route(request: HttpRequest) -> HttpResponse:
    message = f"No such route; see {absolute_url(BASE_PATH)}/docs."
    return JsonResponse(Refusal(404, "not_found", message).as_reply(), status=404)
