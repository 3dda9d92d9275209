"""The page on which people read the community's OpenAPI document."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from core.links import absolute_url
from pairgora.api.community import BASE_PATH, COMMUNITY_API, OPERATIONS
from pairgora.api.definition import Schema
from pairgora.api.openapi import document
from pairgora_common.json_schema import input_schema

_WORDS = {"string": "text", "boolean": "true or false", "integer": "number"}


@dataclass(frozen=True)
class FieldRow:
    name: str
    kind: str
    required: bool
    description: str
    shape: str  # the name of the reply object that it holds, if any


def field_rows(schema: Schema, prefix: str = "") -> Iterator[FieldRow]:
    """An object's fields, with those of the objects written out inside it."""
    for name, field in schema.get("properties", {}).items():
        inner = field.get("anyOf", [field])[0]
        inner = inner.get("items", inner)
        shape = inner.get("$ref", "").rpartition("/")[2]
        required = name in schema.get("required", ())
        yield FieldRow(prefix + name, _kind(field), required, field.get("description", ""), shape)
        yield from field_rows(inner, f"{prefix}{name}{'[]' if 'items' in field else ''}.")


def _kind(schema: Schema) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return " or ".join(map(_kind, schema["anyOf"]))
    if "items" in schema:
        return f"list of {_kind(schema['items'])}"
    if "enum" in schema:
        return " / ".join(schema["enum"])
    kind: str = schema.get("type", "any")
    return _WORDS.get(kind, kind)


@require_safe
def reference_page(request: HttpRequest) -> HttpResponse:
    operations = [
        {
            "tool": operation.tool,
            "methods": operation.methods,
            "path": COMMUNITY_API.path_of(operation),
            "rows": list(field_rows(input_schema(operation.tool.input))),
            "reply": operation.tool.reply.__name__,
        }
        for operation in OPERATIONS
    ]
    schemas = document(COMMUNITY_API)["components"]["schemas"]
    context = {
        "base_url": absolute_url(BASE_PATH),
        "operations": operations,
        "shapes": {name: list(field_rows(schema)) for name, schema in schemas.items()},
        "refusals": {
            status: text.replace("`", "") for status, text in COMMUNITY_API.refusals.items()
        },
    }
    return render(request, "api/reference.html", context)
