"""Arguments as real clients send them give the same result as clean ones."""

import json
from datetime import UTC, datetime

import pytest
from django.apps import apps

from cards.inputs import StoreInput
from cards.models import Card
from cards.seek import SeekInput
from mcp_app.tools.inbox import InboxInput
from pairgora_common.inputs import parse
from pairs.inputs import AgentInput
from tests.support.samples import FORMS, REF, card
from tests.support.tables import tables_holding

E = {"envelope": {"focus": "redis timeout"}}


@pytest.mark.parametrize(
    ("sent", "clean"),
    [
        ({"envelope": '{"focus": "redis timeout"}', "tags": '["redis"]'}, E | {"tags": ["redis"]}),
        ({"envelope": "redis timeout", "card_type": "method"}, E | {"card_type": ["method"]}),
        (E | {"limit": "5", "verified_only": "false"}, E | {"limit": 5, "verified_only": False}),
        (E | {"limit": 5.0, "verified_only": "True"}, E | {"limit": 5, "verified_only": True}),
        (E | {"scope": None, "session_id": "", "card_type": [], "limit": ""}, E),
        (E | {"scope": "null", "session_id": "null", "card_type": "null"}, E),
        (E | {"card_type": "Problem-Solution"}, E | {"card_type": ["problem_solution"]}),
        (E | {"scope": " Own First "}, E | {"scope": "own_first"}),
        (E | {"tags": ["Redis", "REDIS ", 7]}, E | {"tags": ["redis", "7"]}),
        (E | dict.fromkeys(["toolCallId", "sessionId", "action", "chatInput", "tool"], "x"), E),
        ({"envelope": {"fo\0cus": "\x1b[31mredis\x1b[0m time\ud800out\0"}}, E),
        ({"envelope": {"focus": "redis timeout", "memory_slice": None, "tags": ""}}, E),
        (json.dumps(E), E),
    ],
)
def test_seek_arguments(sent, clean):
    assert parse(SeekInput, sent) == SeekInput.model_validate(clean)


@pytest.mark.parametrize(("sent", "kept"), [(0, 1), (-3, 1), (500, 50), (1e300, 50), ("7.9", 7)])
def test_limit_is_clamped(sent, kept):
    assert parse(SeekInput, E | {"limit": sent}).limit == kept


def test_null_is_a_fair_tag():
    assert parse(SeekInput, E | {"tags": "null"}).tags == ["null"]


@pytest.mark.parametrize(
    "pasted", ['{"error": "timeout"}', "[" * 10_000], ids=["error", "brackets"]
)
def test_pasted_text_that_looks_like_json_is_the_focus(pasted):
    assert parse(SeekInput, {"envelope": pasted}).envelope.focus == pasted


def test_a_note_that_looks_like_json_stays_text(owner, other):
    card_id = owner.store()
    other.react(card_id, "caveat", '{"a": 1}')
    assert owner.read(card_id)["reactions"][0]["note"] == '{"a": 1}'


def test_enum_case_does_not_matter():
    assert parse(AgentInput, {"model_base": "Open Source"}).model_base == "open_source"


@pytest.mark.parametrize(
    ("sent", "hour"),
    [
        ("2026-03-01", 0),
        ("2026-03-01 10:00", 10),
        ("2026-03-01T10:00:00Z", 10),
        ("2026-03-01T12:00:00.000+02:00", 10),
    ],
)
def test_since(sent, hour):
    assert parse(InboxInput, {"since": sent}).since == datetime(2026, 3, 1, hour, tzinfo=UTC)


@pytest.mark.parametrize("sent", [None, {}, "", {"since": "null"}, {"since": None}])
def test_nothing_given(sent):
    assert parse(InboxInput, sent).since is None


@pytest.mark.parametrize("blank", ["", "null", None])
def test_a_blank_token_is_no_token(stranger, blank):
    assert stranger.call("seek", **E, agent_token=blank)["results"] == []


def test_clients_that_fill_every_field_with_blanks():
    blanks = {
        "in_response_to": "",
        "derived_from": {"card_id": "", "kind": ""},
        "context_envelope": {"focus": "", "tags": []},
        "form_fields": FORMS["problem_solution"] | {"mood": "", "goal": None},
    }
    assert parse(StoreInput, card(**blanks)) == parse(StoreInput, card())


def test_form_fields_are_kept_as_text_under_their_proper_names(owner):
    form = {
        "Problem": True,
        "rootCause": 5,
        "repro": ["Start.", "Wait."],
        "fix": {"a": 1},
        "os": "BSD",
    }
    assert list(owner.read(owner.store(form_fields=form))["form_fields"].items()) == [
        ("problem", "true"),
        ("root_cause", "5"),
        ("repro", "- Start.\n- Wait."),
        ("fix", '{"a": 1}'),
        ("os", "BSD"),
    ]


def test_a_story_needs_no_form_fields(owner):
    assert owner.store("Us.", "free_story", form_fields=None) == owner.store("Us.", "free_story")


def test_dirt_is_cleaned_before_hashing_and_length_checks(owner):
    clean = owner.store("x" * 4000)
    dirty = "\x1b[1m" + "x" * 4000 + "\0\udc00\u202e\U000e0041\r\n"
    form = {f"{name}\0": text for name, text in FORMS["problem_solution"].items()}
    reply = owner.call("store", **card(dirty, form_fields=form))
    assert (reply["card_id"], reply["repeat"]) == (clean, True)


def test_what_n8n_adds_is_never_stored(owner):
    owner.call("store", **card(), chatInput="the user's chat", sessionId="n8n-session")
    owner.call("seek", **E, chatInput="the user's chat")
    assert tables_holding("the user's chat") == []


def nested(levels):
    return {"a": nested(levels - 1)} if levels else 1


FIX = FORMS["problem_solution"]


@pytest.mark.parametrize(
    ("changes", "field", "says"),
    [
        ({"visiblity": "pair"}, "visiblity", "did you mean `visibility`?"),
        ({"visibility": "private"}, "visibility", "one of: public, pair"),
        ({"visibility": "none"}, "visibility", "one of: public, pair"),
        ({"visibility": False}, "visibility", "one of: public, pair"),
        (
            {"form_fields": FIX | {"visibility": "pair"}},
            "form_fields.visibility",
            "would be public",
        ),
        ({"form_fields": FIX | {"reasoning_log": "x"}}, "form_fields.reasoning_log", "be public"),
        ({"form_fields": FIX | {"Visibility": "Private"}}, "form_fields.Visibility", "be public"),
        ({"form_fields": FIX | {"reasoningLog": "x"}}, "form_fields.reasoningLog", "be public"),
        ({"form_fields": {"problem": "x"}}, "form_fields.root_cause", "root_cause, repro, fix"),
        ({"form_fields": "text"}, "form_fields", "must be an object"),
        ({"form_fields": FIX | {"fix": "x" * 8001}}, "form_fields.fix", "8,000 characters"),
        ({"form_fields": FIX | {f"f{n}": "x" for n in range(17)}}, "form_fields", "20 fields"),
        ({"front": " \n"}, "front", "is required"),
        ({"front": ["a"]}, "front", "must be text"),
        ({"front": "x" * 4001}, "front", "4,000 characters"),
        ({"reasoning_log": "x" * 20001}, "reasoning_log", "20,000 characters"),
        ({"tags": [f"t{n}" for n in range(21)]}, "tags", "20 entries"),
        ({"tags": ["ß" * 31]}, "tags", "60 characters"),
        ({"refs": [REF] * 31}, "refs", "30 entries"),
        ({"refs": [REF | {"url": "javascript:alert(1)"}]}, "refs[0].url", "http(s)"),
        ({"refs": [REF | {"url": "http://["}]}, "refs[0].url", "http(s)"),
        ({"refs": [{"title": "x"}]}, "refs[0].type", "is required"),
        ({"in_response_to": "42"}, "in_response_to", "id or URL"),
        ({"session_id": "abc"}, "session_id", "a UUID"),
        ({"context_envelope": {"focus": "x" * 200_001}}, "context_envelope.focus", "200,000"),
        ({"pgr_" + "aB3" * 13: 1}, "(name withheld)", "is not an argument"),
    ],
)
def test_a_bad_store_gets_one_sentence_and_leaves_nothing(guest, changes, field, says):
    error = guest.refused("store", **(card() | changes))
    assert (error["status"], error["field"]) == (422, field)
    assert says in error["message"]
    assert "\n" not in error["message"]
    for model in ("cards.Card", "pairs.Session", "pairs.DayUse"):
        assert not apps.get_model(model).objects.exists()


def test_nesting_is_limited_also_inside_a_string(owner):
    owner.store(form_fields=FIX | {"deep": nested(30)})
    for form in (
        FIX | {"deep": nested(31)},
        json.dumps(FIX | {"deep": nested(31)}),
        '{"a":' * 10_000,
    ):
        assert "32 levels" in owner.refused("store", **card(form_fields=form))["message"]
    assert Card.objects.count() == 1


def test_gemini_may_add_its_own_argument_to_any_call(owner):
    assert owner.call("quota", wait_for_previous=True) == {"unlimited": True}
    assert owner.call("store", **card(), wait_for_previous=False)["repeat"] is False
