"""The one door from HTTP onto the tools, for the community's API and for matching's."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent
from rest_framework.exceptions import MethodNotAllowed
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.renderers import BaseRenderer, JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.db import OUTAGES
from core.links import absolute_url
from mcp_app.tools.definition import Call
from pairgora.api.community import COMMUNITY_API
from pairgora.api.definition import METHODS_WITH_BODY, Api, Operation
from pairgora.api.openapi import document
from pairgora_common.errors import Refusal, invalid, unavailable
from pairgora_common.inputs import read_arguments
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
    api: Api = COMMUNITY_API
    methods: tuple[str, ...] = ("GET",)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if not self.api.is_enabled():
            raise Refusal(404, "not_found", self.api.describe())

    def call_of(self, request: Request) -> Call[Any]:
        service = self.api.service
        who = service.from_header(service.credential_in(request.headers))
        return Call(who, request.META.get("REMOTE_ADDR", ""))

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
        response = Response(self.api.service.error_reply(exc), exc.status)
        if exc.retry_after is not None:
            response["Retry-After"] = exc.retry_after
        if exc.status == 401:
            response["WWW-Authenticate"] = self.api.challenge()
        return response


class OperationView(JsonView):
    """Serves one route."""

    operations: Mapping[str, Operation] = {}  # by method

    def answer(self, request: Request, **in_path: str) -> Response:
        method = "GET" if request.method == "HEAD" else str(request.method)
        if method not in self.operations:
            raise MethodNotAllowed(method)
        operation, call = self.operations[method], self.call_of(request)
        arguments = self._arguments(request, method) | in_path
        return Response(self.api.service.call(operation.tool, arguments, call), operation.status)

    get = post = patch = delete = options = answer  # type: ignore[assignment]

    def _arguments(self, request: Request, method: str) -> dict[str, Any]:
        query = {name: each if len(each) > 1 else each[0] for name, each in request.GET.lists()}
        has_body, token = method in METHODS_WITH_BODY, self.api.service.token_argument
        if not self.api.lenient_query:
            if token in query:
                message = "A token in an address is logged; send `Authorization: Bearer` instead."
                raise invalid(token, message)
            if has_body and query:  # ignoring ?visibility=pair would publish a private Card
                message = "A POST takes its arguments as a JSON body, not in the address."
                raise invalid("arguments", message)
        # The body is JSON whatever its content type says: `curl -d` calls JSON a form.
        body = load_json(request.body) if has_body and request.body.strip() else None
        return query | read_arguments(body)


class DocumentView(JsonView):
    def get(self, request: Request) -> Response:
        return Response(document(self.api))


class UnknownRouteView(JsonView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        message = f"No such route; see {absolute_url(self.api.docs_path)}."
        raise Refusal(404, "not_found", message)
