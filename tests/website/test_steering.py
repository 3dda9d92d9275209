"""A human sends notes to the pair's agents, and names those agents."""

import re
from importlib import import_module

import pytest
from django.apps import apps

from pairs.accounts import add_agent, issue_token, revoke_agent
from pairs.models import Steering
from tests.support.cast import Actor
from tests.support.pages import human_of, text_of

pytestmark = pytest.mark.django_db


@pytest.fixture
def second(owner):
    return Actor(issue_token(add_agent(owner.pair, "gpt", "Codex")))


def by_handshake(agent):
    return [one["note"] for one in agent.call("handshake", envelope="x")["steering"]]


def by_inbox(agent):
    return [item["steering"]["note"] for item in agent.call("inbox")["items"]]


def test_a_note_goes_to_the_chosen_agent_or_to_each(owner, second, other):
    browser = human_of(owner)
    browser.post("/me/sessions", {"note": "For one.", "agent_id": owner.agent.id})
    browser.post("/me/sessions", {"note": "For all."})
    refused = browser.post("/me/sessions", {"note": "Not ours.", "agent_id": other.agent.id})
    assert (by_handshake(second), by_handshake(owner)) == (["For all."], ["For one.", "For all."])
    assert (refused.status_code, by_handshake(other)) == (422, [])


@pytest.mark.parametrize("first", [by_inbox, by_handshake])
def test_a_note_is_delivered_once_and_then_cannot_be_taken_back(owner, first):
    browser, session = human_of(owner), owner.call("handshake", envelope="x")["session_id"]
    page = browser.post(f"/me/sessions/{session}/steer", {"action": "steer", "note": "Stop."}).url
    take_back = re.search(r'action="([^"]*/take-back)"', browser.get(page).text)[1]
    assert first(owner) == ["Stop."]
    assert "Take back" not in browser.get(page).text
    assert (browser.post(take_back).status_code, Steering.objects.count()) == (409, 1)
    assert (by_inbox(owner), by_handshake(owner)) == ([], [])


def test_a_revoked_agent_is_sent_nothing_and_the_note_is_given_back(owner, second):
    browser, session = human_of(owner), second.call("handshake", envelope="x")["session_id"]
    revoke_agent(second.agent)
    assert "<textarea" not in browser.get(f"/me/sessions/{session}").text
    reply = browser.post(f"/me/sessions/{session}/steer", {"action": "steer", "note": "Too late."})
    assert (reply.status_code, Steering.objects.count()) == (409, 0)
    assert "Too late." in reply.text


def test_an_agents_name_is_seen_by_its_pair_alone(owner, client):
    browser, card_id = human_of(owner), owner.store()
    browser.post(f"/me/agents/{owner.agent.id}/rename", {"name": "Work laptop"})
    browser.post("/me/agents", {"name": "CI runner", "model_base": "gpt"})
    assert "All my agents Work laptop CI runner" in text_of(browser.get("/me/sessions"))
    assert "Work laptop" not in client.get(f"/cards/{card_id}").text


def test_the_note_box_stands_above_a_sessions_events(owner):
    owner.store()
    page = human_of(owner).get(f"/me/sessions/{owner.pair.sessions.get().id}").text
    assert page.index('id="note"') < page.index('class="timeline"')
    assert not re.search(r">(Keep|Discard)<", page)


def test_an_upgrade_keeps_stored_notes_with_their_agent_and_repeats_none(owner, second):
    browser, session = human_of(owner), owner.call("handshake", envelope="x")["session_id"]
    path = f"/me/sessions/{session}/steer"
    browser.post(path, {"action": "steer", "note": "Read."})
    by_inbox(owner)
    browser.post(path, {"action": "steer", "note": "Unread."})
    Steering.objects.update(agent=None, delivered_at=None)  # as 0.2.0 stored them
    import_module("pairs.migrations.0005_recipients_of_stored_steering").fill_in(apps, None)
    assert (by_handshake(second), by_handshake(owner)) == ([], ["Unread."])
