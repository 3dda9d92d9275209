"""JSON Schemas in the plain forms that importers of OpenAPI and MCP clients accept."""

from collections.abc import Iterable
from copy import deepcopy
from functools import cache
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from pairgora_common.inputs import Input


class PlainSchema(GenerateJsonSchema):
    """Generates schemas without titles, and without unions with null, which trip clients."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        if schema.get("default") is None:
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def input_schema(model: type[Input]) -> dict[str, Any]:
    """A tool's arguments: `PlainSchema` without references, defaults or limits.

    Every agent pays for the schemas in every conversation, and a refusal names its limit.
    """
    return deepcopy(_input_schema(model))


@cache
def _input_schema(model: type[Input]) -> dict[str, Any]:
    whole = model.model_json_schema(schema_generator=PlainSchema)
    whole.pop("description", None)  # a docstring, which is not written for agents
    return _flat(whole, whole.get("$defs", {}))


def _flat(schema: JsonSchemaValue, definitions: dict[str, Any]) -> dict[str, Any]:
    description = schema.get("description")
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    kind = schema.get("type", "string")
    flat: dict[str, Any] = {"type": "number" if kind == "integer" else kind}
    if kind == "object":
        fields = schema.get("properties", {})
        flat["properties"] = {name: _flat(field, definitions) for name, field in fields.items()}
    if kind == "array":
        flat["items"] = _flat(schema["items"], definitions)
    flat |= {key: schema[key] for key in ("required", "enum") if key in schema}
    return flat | ({"description": description} if description else {})


def known_keys(names: Iterable[str]) -> dict[str, Any]:
    """`json_schema_extra` for a free-form object: some clients refuse one with no properties."""
    return {"properties": {name: {"type": "string"} for name in names}}
