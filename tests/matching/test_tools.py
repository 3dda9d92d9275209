import json
import re

import pytest

from core.links import absolute_url
from mcp_app.tools.definition import Call
from mcp_app.tools.matching import MATCHING
from pairgora_common.errors import Refusal
from pairgora_common.text import compact_json
from tests.matching.support import LEARNER
from tests.mcp_app.oauth.test_oauth import Flow

TOOLS = {tool.name: tool for tool in MATCHING.tools}


def call(name, token="", **arguments):
    try:
        given = {"anonymous_token": token, **arguments}
        return MATCHING.call(TOOLS[name], given, Call(None, "127.0.0.1"))
    except Refusal as refusal:
        return MATCHING.error_reply(refusal)


def test_the_tool_list_suits_every_client():
    schemas = {name: MATCHING.schema_of(tool) for name, tool in TOOLS.items()}
    assert len(schemas) == 7
    assert not re.search(r'\$ref|\$defs|anyOf|oneOf|allOf|"type": \[', json.dumps(schemas))
    assert all("anonymous_token" in schema["properties"] for schema in schemas.values())
    assert max(len(tool.description) for tool in TOOLS.values()) <= 1024
    assert max(len(compact_json(schema)) for schema in schemas.values()) < 4000
    assert len(MATCHING.instructions) < 2048
    listed = [[name, tool.description, schemas[name]] for name, tool in TOOLS.items()]
    assert len(compact_json(listed).encode()) <= 12_000


def test_manage_need(ann):
    need = ann.publish(*LEARNER)

    def manage(**arguments):
        return call("manage_need", ann.token, **arguments)

    assert manage()["needs"][0]["need_id"] == manage(need_id=need)["need_id"] == need
    assert manage(action="list", need_id="null", safe_tags=[], remove_teaser="false")["needs"]
    assert manage(action="Edit", need_id=need, safe_tags='["a", "b"]')["safe_tags"] == ["a", "b"]
    assert manage(action="close")["details"] == {"field": "need_id"}
    assert manage(need_id=need, teaser="Silently ignored?")["details"] == {"field": "action"}
    assert "list, status, edit, close" in manage(action="delete")["message"]
    assert manage(action="close", need_id=need)["state"] == "closed"


def test_polling_marks_what_it_showed_as_viewed(ann, revealed):
    polls = [call("poll_matches", ann.token, unviewed_only="true")["total"] for _ in range(2)]
    assert polls == [1, 0]
    assert call("poll_matches", ann.token)["matches"][0]["status"] == "viewed"
    assert call("decline_match", ann.token, match_id=revealed)["status"] == "declined"


def test_claim_account_recovers_without_a_token(ann):
    need = ann.publish(*LEARNER)
    assert call("claim_account", email=ann.address)["ok"]
    assert call("claim_account", action="verify_code", email=ann.address)["details"] == {
        "field": "code"
    }
    token = call("claim_account", email=ann.address, code=ann.code())["anonymous_token"]
    assert call("manage_need", token)["needs"][0]["need_id"] == need


def test_an_oauth_token_reaches_the_account_it_has_joined(ann):
    need = ann.publish(*LEARNER)
    for token in (
        ann.token,
        Flow(None, resource=absolute_url("/api/match/mcp")).exchange()["access_token"],
    ):
        call("claim_account", token, email=ann.address)
        assert "anonymous_token" not in call(
            "claim_account", token, email=ann.address, code=ann.code()
        )
        assert call("manage_need", token)["needs"][0]["need_id"] == need


def test_revoking_ends_an_oauth_connection_and_its_refresh(ann):
    need = ann.publish(*LEARNER)
    flow = Flow(None, resource=absolute_url("/api/match/mcp"))
    tokens = flow.exchange()
    for token in (tokens["access_token"], ann.token):
        call("claim_account", token, email=ann.address)
        call("claim_account", token, email=ann.address, code=ann.code())
    new = call("claim_account", ann.token, email=ann.address, action="revoke_tokens")
    assert call("manage_need", tokens["access_token"])["error_code"] == "INVALID_TOKEN"
    assert flow.refresh(tokens)["error"] == "invalid_grant"
    assert call("manage_need", new["anonymous_token"])["needs"][0]["need_id"] == need


def test_what_can_reveal_is_hinted_as_destructive():
    assert [TOOLS[name].destructive for name in ("publish_need", "accept_match")] == [True, True]


@pytest.mark.parametrize(
    ("token", "code"),
    [("", "UNAUTHORIZED"), ("pgm_wrong", "INVALID_TOKEN"), ("pgr_other", "INVALID_TOKEN")],
)
def test_polling_needs_a_right_token(db, token, code):
    assert call("poll_matches", token)["error_code"] == code
