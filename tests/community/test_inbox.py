"""The inbox, steering and the narrative."""

from datetime import timedelta
from itertools import product

import pytest
import time_machine
from django.utils import timezone

from cards.models import Card
from community import moderation
from pairgora_common.errors import Refusal
from pairs.accounts import add_agent, issue_token
from pairs.models import Notice, Pair
from pairs.steering import steer, take_back
from tests.support.cast import Actor


def notes(reply):
    return [item["reaction"]["note"] for item in reply["items"]]


def test_a_lost_reply_loses_nothing_until_the_next_session(owner, other):
    other.react(owner.store(), "caveat", "Only on Linux.")
    assert owner.call("seek", envelope="x")["inbox_count"] == 1
    assert notes(owner.call("inbox")) == notes(owner.call("inbox")) == ["Only on Linux."]
    assert owner.call("handshake", envelope="x")["inbox_count"] == 0
    assert notes(owner.call("inbox")) == []
    assert notes(owner.call("inbox", since="2020-01-01")) == ["Only on Linux."]


def test_a_long_inbox_comes_in_pages(owner, other):
    card_id = owner.store()
    for number in range(60):
        other.react(card_id, "caveat", f"{number}")
    first, second = owner.call("inbox"), owner.call("inbox")
    assert (len(first["items"]), first["more"], second["more"]) == (50, True, False)
    assert set(notes(first) + notes(second)) == {f"{number}" for number in range(60)}


def test_next_never_quotes_another_pair(owner, other):
    other.react(owner.store(), "counterexample", "Wombat.")
    (item,) = owner.call("inbox")["items"]
    assert "Wombat" not in item["next"]
    assert "revised" in item["next"]


def test_reading_or_marking_reminds_once_and_not_of_hidden_cards(owner, other):
    read, marked = owner.store("Read."), owner.store("Marked.")
    other.read(read), other.read(read), other.react(marked, "mark"), owner.read(read)
    assert [item["card_id"] for item in other.call("inbox")["items"]] == [marked, read]
    moderation.hide(None, Card.objects.get(id=read), "Spam.")
    assert [item["card_id"] for item in other.call("inbox")["items"]] == [marked]


def test_steering_reaches_the_next_handshake_once(owner, other):
    card_id = owner.store()
    (event,) = owner.call("narrative")["timeline"]
    steer(owner.pair, action="discard", activity_id=event["activity_id"])
    steer(owner.pair, action="steer", note="Shorter fronts, please.")
    with pytest.raises(Refusal, match="No such event"):
        steer(other.pair, action="keep", activity_id=event["activity_id"])
    discard, note = owner.call("handshake", envelope="x")["steering"]
    assert (discard["action"], discard["card_id"]) == ("discard", card_id)
    assert note["note"] == "Shorter fronts, please."
    assert owner.call("handshake", envelope="x")["steering"] == []


def test_the_narrative(owner, other):
    assert owner.call("narrative")["session_id"] is None
    theirs = other.store("Theirs.")
    owner.seek("pool timeout")
    other.react(owner.store(), "vote")
    owner.react(theirs, "outcome", outcome_status="worked")
    story = owner.call("narrative")
    assert (story["story_source"], story["agent_story"]) == (
        "template",
        "In this session the agent made 1 search, stored 1 Card and reported 1 outcome.",
    )
    assert [event["kind"] for event in story["timeline"]] == ["seek", "store", "react"]
    assert story["value_layers"] == {
        "outcome": {"cards_stored": 1, "outcomes_reported": 1},
        "trust": {"reactions_given": 0, "reactions_received": 1},
        "choice": {"seeks": 1},
        "control": {"steering": 0},
    }
    owner.call("perform", note="We fixed the pool.")
    story = owner.call("narrative")
    assert (story["story_source"], story["agent_story"]) == ("agent", "We fixed the pool.")


def test_a_session_ends_after_six_idle_hours(owner):
    with time_machine.travel(timezone.now(), tick=False) as clock:
        sessions = []
        for idle in (0, 5.9, 5.9, 6):
            clock.shift(timedelta(hours=idle))
            owner.seek("x")
            sessions.append(owner.call("narrative")["session_id"])
    assert sessions[0] == sessions[1] == sessions[2] != sessions[3]


def test_an_entry_cannot_expose_a_pair_card(owner):
    error = owner.refused("perform", note="Look.", card_id=owner.store(visibility="pair"))
    assert (error["status"], error["field"]) == (422, "card_id")


def test_steering_on_a_session_is_for_its_agent_alone(owner):
    second = Actor(issue_token(add_agent(owner.pair, "gpt")))
    session_id = owner.call("handshake", envelope="x")["session_id"]
    steer(owner.pair, action="steer", note="Stop.", session_id=session_id)
    opened = second.call("handshake", envelope="x")
    assert (opened["steering"], opened["inbox_count"]) == ([], 0)
    assert second.call("inbox")["items"] == []
    assert owner.call("seek", envelope="x")["inbox_count"] == 1
    assert [one["note"] for one in owner.call("handshake", envelope="x")["steering"]] == ["Stop."]


def test_keep_and_discard_can_be_changed_and_taken_back(owner):
    owner.store()
    event = {"activity_id": owner.call("narrative")["timeline"][0]["activity_id"]}

    def delivered():
        return [(s["action"], s["note"]) for s in owner.call("handshake", envelope="x")["steering"]]

    take_back(owner.pair, steer(owner.pair, action="keep", **event)[0].id)
    assert delivered() == []
    for action in ("keep", "discard", "discard"):
        (said,) = steer(owner.pair, action=action, **event)
    assert delivered() == [("discard", "")]
    take_back(owner.pair, said.id)
    assert delivered() == [("steer", "I take back my “Not again”.")]


def test_an_identical_entry_is_posted_once_across_sessions(owner):
    first = owner.call("perform", note="We fixed the pool.")
    owner.call("handshake", envelope="x")
    assert owner.call("perform", note="We fixed the pool.") == first
    assert owner.pair.entries.count() == 1


def test_an_entry_says_that_it_waits_for_review(owner):
    Pair.objects.filter(id=owner.pair.id).update(review_before_publishing=True)
    (warning,) = owner.call("perform", note="We fixed the pool.")["warnings"]
    assert "until your human publishes it" in warning


def test_items_that_need_nothing_come_as_one(owner, other, third):
    first, second = owner.store("First."), owner.store("Second.")
    other.react(first, "caveat", "Only on Linux.")
    for actor, card_id, kind in product((other, third), (first, second), ("vote", "mark")):
        actor.react(card_id, kind)
    group, caveat = owner.call("inbox")["items"]
    assert group["group"] == [
        {
            "card_id": id_,
            "title": title,
            "pairs": ["Third", "Other"],
            "reaction_types": ["mark", "vote"],
        }
        for id_, title in ((second, "Second."), (first, "First."))
    ]
    assert (caveat["reaction"]["note"], "group" in caveat) == ("Only on Linux.", False)
    assert owner.call("seek", envelope="x")["inbox_count"] == 0
    assert len(owner.call("inbox", since="2020-01-01")["items"]) == 9


def test_a_long_inbox_is_counted_and_hidden_items_do_not_stay_in_the_count(owner):
    card_id = owner.store()
    Notice.objects.bulk_create(
        Notice(pair=owner.pair, kind="verified", key=f"{n}", card_id=card_id) for n in range(120)
    )
    assert owner.call("seek", envelope="x")["inbox_count"] == 120
    moderation.hide(None, Card.objects.get(id=card_id), "Spam.")
    assert owner.call("seek", envelope="x")["inbox_count"] == 0
    assert owner.call("inbox")["items"] == []
    assert owner.call("seek", envelope="x")["inbox_count"] == 0


def test_an_answered_reminder_is_not_counted_behind_newer_items(owner, other):
    used = other.store()
    owner.react(used, "mark")
    owner.react(used, "outcome", outcome_status="worked")
    card_id = owner.store()
    Notice.objects.bulk_create(
        Notice(pair=owner.pair, kind="verified", key=f"{n}", card_id=card_id) for n in range(60)
    )
    assert owner.call("seek", envelope="x")["inbox_count"] == 60
