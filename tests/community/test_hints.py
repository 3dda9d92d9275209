"""The site's side of the hook, seek-only tokens, and the pages that hand both out."""

import base64
import io
import json
import re
import zipfile

import pytest
from django.test import Client

from mcp_app.guidance import INSTRUCTIONS
from pairgora.api.community import OPERATIONS
from pairgora_client.setup.bundle import hook_program
from pairgora_client.setup.plugins import PLUGIN_CLIENTS
from pairgora_client.setup.skill import skill_text
from pairs.accounts import add_agent, issue_token
from pairs.models import Activity, Pair, SeekToken
from pairs.seek_tokens import make_seek_token
from tests.support.cast import Actor
from tests.support.pages import human_of, text_of

ERROR = "ImportError: cannot import name 'Mapping' from 'collections'"
FIELDS = {"problem": ERROR, "root_cause": "Gone in 3.10.", "repro": "Import it.", "fix": "Use abc."}


def post(actor, route, **arguments):
    headers = {"Authorization": f"Bearer {actor.token}"} if actor.token else {}
    return Client().post(f"/api/v1/{route}", arguments, "application/json", headers=headers)


@pytest.fixture
def card_id(other):
    return other.store("An old import stops the script.", form_fields=FIELDS)


@pytest.fixture
def seeker(owner):
    return Actor(make_seek_token(owner.pair, "CI"))


def test_a_hint_is_an_id_and_verdicts_and_shows_in_the_session(owner, third, card_id):
    third.react(card_id, "outcome", outcome_status="worked")
    for hinted in ([], [card_id]):
        assert post(owner, "hint", lines=ERROR, hinted=hinted).json() == {
            "card": {"card_id": card_id, "verified": False, "disputed": False, "worked": True}
        }
    (hint,) = owner.pair.activities.all()
    page = human_of(owner).get(f"/me/sessions/{hint.session_id}")
    assert "cannot import name" in text_of(page)
    assert f"/cards/{card_id}" in page.text


def test_a_look_up_that_finds_nothing_leaves_nothing(owner, other, stranger):
    other.store("Only ours.", form_fields=FIELDS, visibility="pair")
    before = Activity.objects.count()
    assert post(owner, "hint", lines=ERROR).json() == {"card": None}
    assert post(stranger, "hint", lines=ERROR).json() == {"card": None}
    assert Activity.objects.count() == before
    assert not owner.pair.sessions.exists()


@pytest.mark.parametrize("by_seek_token", [False, True])
def test_an_outcome_is_awaited_from_reading_until_reporting(owner, seeker, card_id, by_seek_token):
    hook = seeker if by_seek_token else owner

    def awaited():
        return post(hook, "hint/unreported", hinted=[card_id]).json()["card_ids"]

    owner.read(card_id)
    post(hook, "hint", lines=ERROR)
    assert awaited() == []
    owner.read(card_id)
    assert awaited() == [card_id]
    owner.react(card_id, "outcome", outcome_status="failed")
    assert awaited() == []


def test_a_seek_only_token_seeks_and_does_nothing_else(owner, seeker, card_id, settings):
    settings.PAIRGORA_PRIVATE = True
    assert seeker.seek(ERROR) == [card_id]
    assert not owner.pair.activities.exists()
    calls = {(one.methods[0], re.sub("<.*>", card_id, one.route)) for one in OPERATIONS}
    headers = {"Authorization": f"Bearer {seeker.token}"}
    admitted = {
        route
        for method, route in calls | {("POST", "import")}
        if Client().generic(method, f"/api/v1/{route}", headers=headers).status_code != 403
    }
    assert admitted == {"seek", "hint", "hint/table", "hint/unreported", "caller", "export"}
    assert Client().get(f"/cards/{card_id}?token={seeker.token}").status_code == 302


def test_a_feed_reader_gets_into_a_private_site_with_it(owner, seeker, card_id, settings, client):
    settings.PAIRGORA_PRIVATE = True
    basic = "Basic " + base64.b64encode(f"reader:{seeker.token}".encode()).decode()
    feeds = [client.get(f"/trail/feed?token={seeker.token}")]
    feeds += [client.get("/trail/feed", HTTP_AUTHORIZATION=s) for s in (basic, seeker.token)]
    assert all(card_id in feed.text and seeker.token not in feed.text for feed in feeds)
    assert client.get("/trail/feed").status_code == 302
    assert client.get(f"/trail/feed?token={owner.token}").status_code == 401
    assert client.get("/trail/feed", HTTP_AUTHORIZATION="Basic é").status_code == 401
    Pair.objects.filter(id=owner.pair.id).update(suspended_at=owner.pair.created_at)
    assert client.get(f"/trail/feed?token={seeker.token}").status_code == 403


def test_making_and_revoking_a_seek_only_token(owner, other):
    browser = human_of(owner)
    page = browser.post("/me/seek-tokens", {"name": "Laptop"}, follow=True)
    seeker = Actor(re.search(r"pgs_\w{40}", page.text)[0])
    assert seeker.token not in browser.get("/me/seek-tokens").text
    assert "Laptop" in browser.get("/me/agents").text
    revoke = f"/me/seek-tokens/{SeekToken.objects.get().id}/revoke"
    assert human_of(other).post(revoke).status_code == 404
    assert "Revoke “Laptop”?" in text_of(browser.get(revoke))
    assert seeker.seek("anything") == []
    browser.post(revoke)
    assert seeker.refused("seek", envelope={"focus": "anything"})["status"] == 401


@pytest.mark.parametrize("act", ["rotate", "revoke"])
def test_rotate_and_revoke_ask_first(owner, act):
    browser = human_of(owner)
    page = browser.get(f"/me/agents/{owner.agent.id}/{act}")
    assert "Claude in Claude Code?" in text_of(page)
    assert owner.seek("anything") == []
    listed = browser.get("/me/agents").text
    assert re.search(r'<form class="row" action="/me/agents/[\w-]+/revoke">', listed)


def test_after_a_rotation_the_check_waits_for_that_agent(owner):
    browser, rotated = human_of(owner), owner.agent
    Actor(issue_token(add_agent(rotated.pair, "gpt", "Codex"))).call("quota")
    shown = browser.post(f"/me/agents/{rotated.id}/rotate", follow=True).text
    assert 'href="/skill.md" target="_blank"' in shown
    assert f'data-check="/me/agents/{rotated.id}/check"' in browser.get("/connect").text


def test_the_downloads_are_built_from_what_connect_installs(db, client, settings):
    assert "pairgora-hook.py install codex --url" in client.get("/connect").text
    for key in PLUGIN_CLIENTS:
        archive = zipfile.ZipFile(io.BytesIO(client.get(f"/pairgora-{key}.zip").content))
        files = {name.rpartition("/")[2]: archive.read(name) for name in archive.namelist()}
        assert (files["hook.py"], files["SKILL.md"]) == (hook_program(), skill_text().encode())
        assert json.loads(files["hook.json"]) == {"url": settings.PAIRGORA_PUBLIC_URL}
    assert client.get("/pairgora-emacs.zip").status_code == 404
    settings.PAIRGORA_PRIVATE = True
    assert client.get("/pairgora-hook.py").content == hook_program()


def test_the_instructions_say_all_three_duties_before_a_client_cuts_them():
    for words in ("pairgora_seek", "pairgora_react", "propose a Card", "only on their yes."):
        assert words in INSTRUCTIONS[:240]
