"""The site's half of signing in from a terminal."""

from datetime import timedelta

import time_machine
from django.test import Client
from django.utils import timezone
from oauth2_provider.models import DeviceGrant

from mcp_app.oauth.tokens import prune_oauth
from pairgora_common.device_flow import CLIENT_ID, GRANT_TYPE, START_PATH
from pairs.accounts import agent_with_token
from pairs.models import Pair
from tests.support.pages import human_of, text_of


def start(scope="codex gemini-cli", client_id=CLIENT_ID):
    return Client().post(START_PATH, {"client_id": client_id, "scope": scope}).json()


def poll(grant):
    asked = {"client_id": CLIENT_ID, "grant_type": GRANT_TYPE, "device_code": grant["device_code"]}
    return Client().post("/oauth/token", asked).json()


def answer(actor, grant, decision="allow"):
    page = f"/oauth/device?user_code={grant['user_code']}"
    return human_of(actor).post(page, {"decision": decision})


def test_one_approval_gives_a_token_for_each_client_once(owner, other):
    grant = start()
    assert grant["device_code"] not in str(list(DeviceGrant.objects.values()))
    typed = grant["user_code"].lower().replace("-", " ")
    page = text_of(human_of(owner).get("/oauth/device", {"user_code": typed}))
    assert "asks to add Codex and Gemini CLI to Owner." in page
    assert poll(grant)["error"] == "authorization_pending"
    assert answer(owner, grant).status_code == 200
    assert answer(other, grant).status_code == 404
    agents = [agent_with_token(token) for token in poll(grant)["agent_tokens"].values()]
    assert [(one.pair, one.model_base, one.service_tier) for one in agents] == [
        (owner.pair, "gpt", "Codex"),
        (owner.pair, "gemini", "Gemini CLI"),
    ]
    assert poll(grant)["error"] == "expired_token"


def test_no_token_comes_without_a_signed_in_humans_yes(owner):
    grant = start()
    page = f"/oauth/device?user_code={grant['user_code']}"
    by_token = Client(headers={"Authorization": f"Bearer {owner.token}"})
    assert by_token.post(page, {"decision": "allow"}).status_code == 302
    assert poll(grant)["error"] == "authorization_pending"
    answer(owner, grant, "deny")
    assert poll(grant)["error"] == "access_denied"
    assert owner.pair.agents.count() == 1


def test_a_grant_ends_with_its_time_or_with_its_pairs_suspension(owner):
    late, suspended = start(), start()
    answer(owner, late)
    answer(owner, suspended)
    Pair.objects.update(suspended_at=timezone.now())
    assert poll(suspended)["error"] == "suspended"
    with time_machine.travel(timezone.now() + timedelta(minutes=16)):
        assert poll(late)["error"] == "expired_token"
        prune_oauth()
    assert not DeviceGrant.objects.exists()


def test_only_known_clients_can_be_asked_for(db):
    assert start("")["error"] == start("codex emacs")["error"] == "invalid_scope"
    assert start(client_id="another")["error"] == "invalid_client"
