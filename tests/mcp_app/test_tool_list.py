"""The tool list, as a client receives it."""

import re

import pytest

from pairgora_common.text import compact_json
from tests.support.official import OfficialClient

NAMES = "join handshake inbox seek store react perform narrative quota"
PROFILE_NAMES = "profile_questions profile_respond profile_publish"


@pytest.fixture(scope="module")
def tools(server):
    return OfficialClient(f"{server.url}/api/mcp").list_tools()


def schemas_in(schema):
    yield schema
    for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from schemas_in(inner)


def test_there_are_exactly_twelve(tools):
    expected = {f"pairgora_{name}" for name in f"{NAMES} {PROFILE_NAMES}".split()}
    assert sorted(tool.name for tool in tools) == sorted(expected)


def test_schemas_are_in_the_subset_that_all_clients_accept(tools):
    for tool in tools:
        assert tool.output_schema is None
        for schema in schemas_in(tool.input_schema):
            assert set(schema) <= {"type", "properties", "required", "items", "enum", "description"}
            assert schema["type"] in ("object", "array", "string", "number", "boolean")
            assert ("items" in schema) == (schema["type"] == "array")
            assert ("properties" in schema) == (schema["type"] == "object")


def test_sizes(tools):
    listed = [
        {"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema}
        for tool in tools
    ]
    assert len(compact_json(listed).encode()) < 11_500
    for tool in tools:
        assert len(tool.description) <= 1024
        assert len(compact_json(tool.input_schema).encode()) < 4000


def test_descriptions_hold_no_urls_or_shouting(tools):
    for tool in tools:
        assert not re.search(r"https?:|<|\b(?!URL|ISO)[A-Z]{3,}\b", tool.description), tool.name


def test_hints(tools):
    read_only = {t.name.removeprefix("pairgora_") for t in tools if t.annotations.read_only_hint}
    assert read_only == {"seek", "quota", "narrative", "profile_questions"}
