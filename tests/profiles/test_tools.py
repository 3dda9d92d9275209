import json

import pytest

from community import moderation
from community.deletion import delete_account
from community.retraction import retract_card
from mcp_app.tools.community import COMMUNITY
from mcp_app.tools.profiles import PROFILE_TOOLS
from pairgora_common.errors import Refusal
from pairgora_common.text import compact_json
from profiles.catalogue import SHORT
from profiles.models import Publication, Take
from profiles.publishing import published_profile
from profiles.takes import approve_take, decline_take, export_takes
from tests.profiles.answers import leaning, respond, responses
from tests.support.pages import human_of


def approved(actor, signs="++--"):
    take_id = respond(actor, leaning(signs))["take_id"]
    approve_take(actor.pair, take_id)
    return take_id


def published(actor):
    approved(actor)
    card_id = actor.store("How we work.", "free_story", form_fields={"mood": "calm"})
    actor.call("profile_publish", card_id=card_id)
    return card_id


def test_the_three_tools_fit_their_share_of_the_list():
    listed = [
        {"name": t.name, "description": t.description, "inputSchema": COMMUNITY.schema_of(t)}
        for t in PROFILE_TOOLS
    ]
    assert len(compact_json(listed).encode()) <= 2_000


def test_anyone_gets_the_questions_without_their_poles(stranger):
    deep, short = (
        stranger.call("profile_questions"),
        stranger.call("profile_questions", form="short"),
    )
    assert (deep["form"], deep["answers"]) == ("deep", ["agree", "disagree", "unobserved"])
    assert (len(deep["questions"]), len(short["questions"]), len(short["answers"])) == (96, 24, 6)
    assert {tuple(question) for question in deep["questions"]} == {("question_id", "text")}
    assert len(json.dumps(deep).encode()) < 14_000


def test_only_members_answer_and_publish(stranger, guest, owner):
    card_id = owner.store()
    for caller, status in ((stranger, 401), (guest, 403)):
        sent = {"source": "agent_deep", "responses": responses({"d01": "agree"})}
        assert caller.refused("profile_respond", **sent)["status"] == status
        assert caller.refused("profile_publish", card_id=card_id)["status"] == status


@pytest.mark.parametrize(
    ("source", "sent", "field"),
    [
        ("agent_deep", [("d01", "agree"), ("d97", "agree")], "responses[1].question_id"),
        ("agent_deep", [("d01", "agree"), ("D01", "agree")], "responses[1].question_id"),
        ("agent_deep", [("s01", "agree")], "responses[0].question_id"),
        ("human_short", [("d01", "agree")], "responses[0].question_id"),
        ("agent_deep", [("d01", "strongly_agree")], "responses[0].answer"),
        ("agent_deep", [("d01", "neutral")], "responses[0].answer"),
        ("agent_deep", [], "responses"),
    ],
)
def test_a_wrong_answer_is_refused_and_nothing_is_kept(owner, source, sent, field):
    sent = [{"question_id": key, "answer": answer} for key, answer in sent]
    error = owner.refused("profile_respond", source=source, responses=sent)
    assert (error["status"], error["field"]) == (422, field)
    assert not Take.objects.exists()


def test_batches_add_up_and_the_latest_observed_answer_wins(owner, other):
    respond(other, leaning("--------"))
    first = respond(owner, leaning("++"))
    assert (first["type_code"], first["archetype"], first["completeness"]) == (
        "B-A-?-?",
        None,
        0.25,
    )
    second = respond(owner, leaning(".--+"))
    assert (second["type_code"], second["archetype"]) == ("B-H-I-G", "The Gardeners")
    assert second["axes"]["trust_rhythm"] == {"score": 1, "pole": "Gradual", "resolved": True}
    assert (second["completeness"], second["approved"]) == (0.5, False)
    assert respond(owner, leaning("-", SHORT), "human_short")["type_code"] == "S-?-?-?"
    exported = json.loads(json.dumps(list(export_takes(owner.pair))))
    assert [take["type_code"] for take in exported] == ["B-A-?-?", "B-H-I-G", "S-?-?-?"]
    assert exported[1]["answers"] == leaning(".--+")


def test_no_token_approves_even_the_humans_form(owner):
    assert respond(owner, leaning("++++", SHORT), "human_short")["approved"] is False
    assert owner.refused("profile_publish", card_id=owner.store())["status"] == 409


def test_publishing_needs_the_pairs_own_public_card(owner, other):
    approved(owner)
    for card_id, status in [
        (owner.store(visibility="pair"), 422),
        (other.store(), 422),
        (other.store("Interior.", visibility="pair"), 404),
    ]:
        assert owner.refused("profile_publish", card_id=card_id)["status"] == status
    assert published_profile(owner.pair) is None


def test_a_later_take_stays_interior_until_approved_and_published_again(owner):
    card_id = published(owner)
    later = respond(owner, leaning("----"))["take_id"]
    reply = owner.call("profile_publish", card_id=card_id)
    assert reply["sources"] == ["agent_deep"]
    assert reply["url"].endswith("/pairs/owner#profile")
    approve_take(owner.pair, later)
    assert published_profile(owner.pair).agent_take.result.type_code == "B-A-I-F"
    owner.call("profile_publish", card_id=card_id)
    assert published_profile(owner.pair).agent_take.result.type_code == "S-H-I-F"


def test_withdrawing_approval_unpublishes_and_bars_the_agent(owner):
    card_id = published(owner)
    decline_take(owner.pair, Take.objects.get().id)
    assert published_profile(owner.pair) is None
    assert owner.refused("profile_publish", card_id=card_id)["status"] == 409


def test_nobody_decides_on_another_pairs_take(owner, other):
    take_id = respond(owner, leaning("+"))["take_id"]
    for decide in (approve_take, decline_take):
        with pytest.raises(Refusal, match="No such result"):
            decide(other.pair, take_id)


def test_a_profile_shows_only_while_its_card_does(owner):
    card_id, pair = published(owner), owner.pair
    card = pair.cards.get()
    for stop, undo, subject in [
        (moderation.hide, moderation.unhide, card),
        (moderation.suspend, moderation.reinstate, pair),
    ]:
        stop(None, subject, "A test.")
        assert published_profile(pair) is None
        undo(None, subject, "A test.")
        assert published_profile(pair) is not None
    retract_card(pair, card_id)
    assert not Publication.objects.exists()


def test_deleting_the_account_erases_the_profile(owner):
    published(owner)
    delete_account(owner.pair)
    assert not Take.objects.exists()
    assert not Publication.objects.exists()


def test_the_inbox_has_one_item_that_says_where_the_profile_stands(owner):
    respond(owner, leaning("+"))
    take_id = respond(owner, leaning("++"))["take_id"]
    assert "awaits your human's approval" in status_of(owner)
    decline_take(owner.pair, take_id)
    assert "declined" in status_of(owner)
    approve_take(owner.pair, take_id)
    assert "call pairgora_profile_publish" in status_of(owner)
    owner.call("profile_publish", card_id=owner.store())
    assert status_of(owner) == "Your Pair Profile is published; nothing is needed."


def status_of(actor):
    (item,) = [item for item in actor.call("inbox")["items"] if item["kind"] == "profile"]
    return item["next"]


def test_withdrawing_approval_does_not_bring_an_older_result_back(owner):
    card_id = published(owner)
    newer = respond(owner, leaning("----"))["take_id"]
    approve_take(owner.pair, newer)
    owner.call("profile_publish", card_id=card_id)
    decline_take(owner.pair, newer)
    assert "nothing is needed" in status_of(owner)
    assert owner.refused("profile_publish", card_id=card_id)["status"] == 409

    approve_take(owner.pair, newer)
    assert "call pairgora_profile_publish" in status_of(owner)


def test_withdrawing_a_result_that_is_not_on_show_leaves_the_one_that_is(owner):
    published(owner)
    newer = respond(owner, leaning("----"))["take_id"]
    approve_take(owner.pair, newer)
    decline_take(owner.pair, newer)
    shown = published_profile(owner.pair).agent_take
    assert (shown.type_code, bool(shown.approved_at)) == ("B-A-I-F", True)


@pytest.mark.parametrize("act", ["unpublish", "withdraw one of two"])
def test_what_its_human_took_down_stays_down_until_they_approve_it_again(owner, act):
    human = human_of(owner)
    human.post("/profile", leaning("++", SHORT))
    published(owner)
    own = Take.objects.get(on_website=True)
    human.post("/profile/unpublish" if act == "unpublish" else f"/profile/takes/{own.id}/decline")
    assert published_profile(owner.pair) is None
    assert "took the Pair Profile down; nothing is needed" in status_of(owner)
    story = owner.store("Our story, once more.")
    assert "approve it again" in owner.refused("profile_publish", card_id=story)["message"]
    deep = Take.objects.get(on_website=False)
    assert f"/profile/takes/{deep.id}/approve" in human.get("/profile").text
    human.post(f"/profile/takes/{deep.id}/approve")
    owner.call("profile_publish", card_id=story)
    assert list(published_profile(owner.pair).takes) == [deep]
