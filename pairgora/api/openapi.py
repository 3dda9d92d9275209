"""An API's OpenAPI 3.1 document: arguments from the input models, replies from their TypedDicts."""

from importlib.metadata import version

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from core.links import absolute_url
from mcp_app.tools.definition import Access
from pairgora.api.definition import METHODS_WITH_BODY, Api, Operation, Schema
from pairgora_common.json_schema import input_schema

_COMPONENT = "#/components/schemas/{model}"
_RETRY_AFTER = ("Retry-After", "integer", "Seconds to wait.")
_HEADER_OF_STATUS = {
    "401": ("WWW-Authenticate", "string", "Where OAuth starts."),
    "429": _RETRY_AFTER,
    "503": _RETRY_AFTER,
}


def document(api: Api) -> Schema:
    schemes = api.security_schemes()
    paths: Schema = {}
    for operation in api.operations:
        for method in operation.methods:
            described = _describe(api, operation, method, schemes)
            paths.setdefault(api.path_of(operation), {})[method.lower()] = described
    replies = dict.fromkeys(operation.tool.reply for operation in api.operations)
    schemas = reply_schemas(api.error_reply, *replies, generator=api.reply_schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": api.title, "version": version("pairgora"), "description": api.describe()},
        "servers": [{"url": absolute_url("")}],
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": schemes},
    }


def reply_schemas(
    *replies: type, generator: type[GenerateJsonSchema] = GenerateJsonSchema
) -> dict[str, Schema]:
    """The schemas of these replies and of every TypedDict inside them, by name."""
    _, found = TypeAdapter.json_schemas(
        [(reply, "serialization", TypeAdapter(reply)) for reply in replies],
        ref_template=_COMPONENT,
        schema_generator=generator,
    )
    schemas: dict[str, Schema] = found["$defs"]
    return schemas


def _describe(api: Api, operation: Operation, method: str, schemes: Schema) -> Schema:
    tool = operation.tool
    security = [{name: _scopes_of(scheme)} for name, scheme in schemes.items()]
    responses = {str(operation.status): _response(tool.reply, "The reply.")}
    for status, meaning in api.refusals.items():
        responses[status] = _response(api.error_reply, meaning)
        if status in _HEADER_OF_STATUS:
            name, kind, description = _HEADER_OF_STATUS[status]
            header = {"schema": {"type": kind}, "description": description, "required": True}
            responses[status]["headers"] = {name: header}
    return {
        "operationId": tool.name if method == operation.methods[0] else f"get_{operation.route}",
        "summary": tool.title,
        "description": tool.description,
        "security": [*security, {}] if tool.access == Access.ANYONE else security,
        **_arguments(api, operation, method),
        "responses": responses,
    }


def _arguments(api: Api, operation: Operation, method: str) -> Schema:
    """Describe the arguments: in the path, and then in the body or else in the query."""
    has_body, in_path = method in METHODS_WITH_BODY, operation.path_arguments
    schema = (
        api.service.schema_of(operation.tool) if has_body else input_schema(operation.tool.input)
    )
    fields = schema["properties"]
    required = [name for name in schema.pop("required", []) if name not in in_path]
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": fields.pop(name)}
        for name in in_path
    ]
    if not has_body:
        query = [{"name": name, "in": "query", "schema": field} for name, field in fields.items()]
        return {"parameters": parameters + query}
    body = _json(schema | {"required": required} if required else schema)
    return {"parameters": parameters, "requestBody": {"required": bool(required), "content": body}}


def _scopes_of(scheme: Schema) -> list[str]:
    return [scope for flow in scheme.get("flows", {}).values() for scope in flow["scopes"]]


def _response(reply: type, description: str) -> Schema:
    reference = {"$ref": _COMPONENT.format(model=reply.__name__)}
    return {"description": description, "content": _json(reference)}


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}
