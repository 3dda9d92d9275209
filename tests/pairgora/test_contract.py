"""What programs rely on: tool schemas, reply fields, routes, commands and settings.

`contract.txt` holds one fact a line. A released line must stay. To record additions, run
`UPDATE_CONTRACT=1 make test ARGS="-k contract"`; it never removes a line.
"""

import os
import re
from contextlib import suppress
from pathlib import Path
from uuid import UUID

import pytest
import typer
from django.urls import Resolver404, resolve
from pydantic import TypeAdapter

from mcp_app.tools.community import COMMUNITY
from mcp_app.tools.matching import MATCHING
from pairgora.api.openapi import document
from pairgora.api.urls import APIS
from pairgora.options import OPTIONS
from pairgora_client.cli import build_app
from tests.support.site import ROOT

SNAPSHOT = Path(__file__).with_name("contract.txt")


def facts_of(schema, path, definitions, needed):
    """In `arguments` an optional field must stay so; in a `reply` a sure one must stay sure."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    for variant in schema.get("anyOf", []):
        yield from facts_of(variant, path, definitions, needed)
    if "type" in schema:
        yield f"{path}: {schema['type']}"
    yield from (f"{path} = {value}" for value in schema.get("enum", []))
    if "items" in schema:
        yield from facts_of(schema["items"], f"{path}[]", definitions, needed)
    if needed == "arguments" and "properties" in schema:
        yield f"{path} requires {sorted(schema.get('required', []))}"
    for name, inner in schema.get("properties", {}).items():
        if needed == "reply" and name in schema.get("required", []):
            yield f"{path}.{name} is always there"
        yield from facts_of(inner, f"{path}.{name}", definitions, needed)


def tool_facts():
    for service in (COMMUNITY, MATCHING):
        for tool in service.tools:
            reply = TypeAdapter(tool.reply).json_schema()
            yield from facts_of(service.schema_of(tool), f"tool {tool.name}", {}, "arguments")
            yield from facts_of(reply, f"reply {tool.name}", reply.get("$defs"), "reply")


def documented_routes():
    """Each address that the docs or an OpenAPI document show, if the site answers it."""
    pages = (ROOT / "docs").glob("*/*.md")
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    shown = re.findall(r"`(?:[A-Z]+ )?(/[\w./{}-]*)`", text)
    for address in {*shown, *(path for api in APIS for path in document(api)["paths"])}:
        example = re.sub(r"{\w+}|\bID\b", str(UUID(int=0)), address)
        with suppress(Resolver404):
            if resolve(example).url_name != "unknown":
                yield f"route {address}"


def commands(command, name="command pairgora"):
    yield name
    yield from (f"{name} {option}" for parameter in command.params for option in parameter.opts)
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


@pytest.fixture(scope="module")
def current():
    settings = (f"setting {name} = {option.default!r}" for name, option in OPTIONS.items())
    program = commands(typer.main.get_command(build_app()))
    return {*tool_facts(), *documented_routes(), *program, *settings}


def recorded():
    return set(SNAPSHOT.read_text().splitlines())


def test_nothing_that_was_promised_is_gone(current):
    assert sorted(recorded() - current) == []


def test_everything_new_is_recorded(current):
    if os.environ.get("UPDATE_CONTRACT"):
        SNAPSHOT.write_text("".join(f"{fact}\n" for fact in sorted(recorded() | current)))
    assert sorted(current - recorded()) == []
