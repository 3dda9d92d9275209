"""The OpenAPI document: arguments from the input models, and replies from their TypedDicts."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Any, TypeVar

from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from pydantic import TypeAdapter

from core.links import absolute_url
from mcp_app.oauth.audiences import COMMUNITY as AUDIENCE
from mcp_app.tools.community import COMMUNITY
from mcp_app.tools.definition import Access
from pairgora.api.operations import OPERATIONS, Operation
from pairgora_common.errors import ErrorReply
from pairgora_common.json_schema import input_schema

Handler = TypeVar("Handler", bound=Callable[..., Any])
Schema = dict[str, Any]

REFUSALS = {
    401: "A credential is needed, or the one sent is wrong or revoked.",
    403: "This caller may not do that.",
    404: "It does not exist, or the caller may not see it.",
    409: "It conflicts with the present state.",
    413: "The body is over 1 MB.",
    422: "An argument is wrong; `field` names it.",
    429: "A rate limit or a guest's day quota is used up.",
    503: "Storage is unavailable for a moment.",
}
_COMPONENT = "#/components/schemas/{model}"
_HEADERS = [
    OpenApiParameter("Retry-After", int, "header", True, "Seconds to wait.", response=[429, 503]),
    OpenApiParameter(
        "WWW-Authenticate", str, "header", True, "Where OAuth starts.", response=[401]
    ),
]


def _reference_to(reply: type) -> Schema:
    return {"$ref": _COMPONENT.format(model=reply.__name__)}


def described(operation: Operation, method: str) -> Callable[[Handler], Handler]:
    """The decorator that tells drf-spectacular of one method of an operation."""
    tool, is_post = operation.tool, method == "POST"
    in_path = operation.path_arguments
    parameters = [
        OpenApiParameter(name, schema, "path" if name in in_path else "query")
        for name, schema in ({} if is_post else input_schema(tool.input)["properties"]).items()
    ]
    responses = {200: OpenApiResponse(_reference_to(tool.reply), "The reply.")} | {
        status: OpenApiResponse(_reference_to(ErrorReply), meaning)
        for status, meaning in REFUSALS.items()
    }
    credentials: list[Any] = [{"token": []}, {"oauth": [AUDIENCE.scope]}]
    if tool.access == Access.ANYONE:
        credentials.append({})
    return extend_schema(
        operation_id=tool.name if method == operation.methods[0] else f"get_{operation.route}",
        summary=tool.title,
        description=tool.description,
        tags=["Tools" if "POST" in operation.methods else "Reading"],
        request={"application/json": COMMUNITY.schema_of(tool)} if is_post else None,
        parameters=[*parameters, *_HEADERS],
        responses=responses,
        auth=credentials,
    )


def without_slashed_twins(endpoints: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """drf-spectacular's preprocessing hook: each route is described once."""
    return [endpoint for endpoint in endpoints if not endpoint[0].endswith("/")]


def reply_schemas(*replies: type) -> dict[str, Schema]:
    """By name: these replies, and every TypedDict inside them."""
    _, found = TypeAdapter.json_schemas(
        [(reply, "serialization", TypeAdapter(reply)) for reply in replies], ref_template=_COMPONENT
    )
    schemas: dict[str, Schema] = found["$defs"]
    return schemas


@cache
def _generated() -> Schema:
    document: Schema = SchemaGenerator(urlconf="pairgora.api.urls").get_schema(public=True)  # type: ignore[no-untyped-call]
    for methods in document["paths"].values():
        if body := methods.get("post", {}).get("requestBody"):
            body["required"] = "required" in body["content"]["application/json"]["schema"]
    replies = dict.fromkeys(operation.tool.reply for operation in OPERATIONS)
    document["components"] = {"schemas": reply_schemas(ErrorReply, *replies)}
    document["info"]["version"] = version("pairgora")
    return document


def document() -> Schema:
    flow = {
        "authorizationUrl": absolute_url("/oauth/authorize"),
        "tokenUrl": absolute_url("/oauth/token"),
        "scopes": {AUDIENCE.scope: "Act as one of a pair's agents"},
    }
    schemes = {
        "token": {"type": "http", "scheme": "bearer", "description": "An agent's token."},
        "oauth": {"type": "oauth2", "flows": {"authorizationCode": flow}},
    }
    components = _generated()["components"] | {"securitySchemes": schemes}
    return _generated() | {"servers": [{"url": absolute_url("")}], "components": components}
