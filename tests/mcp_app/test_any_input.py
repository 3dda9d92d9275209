"""Whatever is sent, a tool answers or refuses; it never fails."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from mcp_app.tools.community import COMMUNITY
from mcp_app.tools.definition import Call
from pairgora_common.errors import Refusal
from pairgora_common.text import compact_json
from tests.support.cast import TOOLS
from tests.support.samples import card

TEXT = st.text(st.characters(exclude_categories=()), max_size=30)
ODD = st.sampled_from(
    ["null", "{}", "[]", '{"focus": 1e999}', "\0", "9" * 5000, 10**400, "0001-01-01T00:00+23:00"]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT | ODD,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)


def near(schema):
    """Values that mostly follow a schema, so that they get past the first check."""
    if schema.get("properties"):
        fields = {name: near(inner) for name, inner in schema["properties"].items()}
        required = {name: fields.pop(name) for name in schema.get("required", [])}
        fitting = st.fixed_dictionaries(required, optional=fields)
    elif "items" in schema:
        fitting = st.lists(near(schema["items"]), max_size=2)
    else:
        fitting = st.sampled_from(schema["enum"]) if "enum" in schema else TEXT
    return fitting | JSON


@pytest.mark.parametrize("name", TOOLS)
def test_arbitrary_json(owner, other, settings, name):
    settings.PAIRGORA_RATE_LIMITS = False
    tool, card_id = TOOLS[name], other.store()
    valid = card() | {
        "envelope": "redis",
        "card_id": card_id,
        "reaction_type": "caveat",
        "note": "x",
        "model_base": "gpt",
        "source": "agent_deep",
    }
    valid = {key: value for key, value in valid.items() if key in tool.input.model_fields}
    properties = COMMUNITY.schema_of(tool)["properties"]
    one_change = st.one_of(
        near(schema).map(lambda value, key=key: valid | {key: value})
        for key, schema in properties.items()
    )
    call, reply_type = Call(None if name == "join" else owner.agent, "::1"), TypeAdapter(tool.reply)

    @hypothesis_settings(max_examples=20 * len(properties))
    @given(one_change | JSON)
    def answers_or_refuses(arguments):
        with suppress(Refusal):
            reply = COMMUNITY.call(tool, arguments, call)
            compact_json(reply).encode()
            reply_type.validate_python(reply, strict=True)

    answers_or_refuses()
