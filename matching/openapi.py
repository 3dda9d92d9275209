"""The OpenAPI 3.1 document, generated from the routes, their inputs and their replies."""

from importlib.metadata import version
from typing import Any

from django.conf import settings
from pydantic import TypeAdapter

from matching import policy
from matching.replies import Failure
from matching.routes import ROUTES, Route
from pairgora_common.json_schema import PlainSchema

_REFERENCE = "#/components/schemas/{model}"


def openapi_document() -> dict[str, Any]:
    components: dict[str, Any] = {}

    def schema_of(kind: Any) -> dict[str, Any]:
        schema = TypeAdapter(kind).json_schema(
            ref_template=_REFERENCE, schema_generator=PlainSchema
        )
        components.update(schema.pop("$defs", {}))
        return schema

    def response(kind: Any, description: str) -> dict[str, Any]:
        components[kind.__name__] = schema_of(kind)
        reference = {"$ref": _REFERENCE.format(model=kind.__name__)}
        return {"description": description, "content": _json(reference)}

    failure = response(Failure, "Refused; `message` says what to send instead")
    paths: dict[str, Any] = {}
    for route in ROUTES:
        paths.setdefault(route.path, {})[route.method.lower()] = {
            "operationId": route.operation_id,
            "description": route.description,
            "security": [{"bearer": []}] if route.needs_token else [{"bearer": []}, {}],
            **_request(route, schema_of(route.input)),
            "responses": {str(route.status): response(route.reply, "Done"), "default": failure},
        }
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Pairgora private intent matching",
            "version": version("pairgora"),
            "description": policy.describe_mode(),
        },
        "servers": [{"url": settings.PAIRGORA_PUBLIC_URL}],
        "paths": paths,
        "components": {
            "schemas": components,
            # One scheme only, because GPT Actions refuses a document with two.
            "securitySchemes": {
                "bearer": {
                    "type": "http",
                    "scheme": "bearer",
                    "description": "The anonymous token. An `X-Anonymous-Token` header or an "
                    "`anonymous_token` argument works too.",
                }
            },
        },
    }


def _request(route: Route, schema: dict[str, Any]) -> dict[str, Any]:
    fields = schema["properties"]
    required = [name for name in schema.get("required", []) if name not in route.path_fields]
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": fields.pop(name)}
        for name in route.path_fields
    ]
    if not route.has_body:
        query = [{"name": name, "in": "query", "schema": field} for name, field in fields.items()]
        return {"parameters": parameters + query}
    body = {"type": "object", "properties": fields, "required": required}
    return {
        "parameters": parameters,
        "requestBody": {"required": bool(required), "content": _json(body)},
    }


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}
