import json
import re

import pytest
import schemathesis
from django.db import OperationalError
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from matching import needs, worker
from mcp_app.tools.definition import Access
from pairgora.api.definition import METHODS_WITH_BODY
from pairgora.api.matching import MATCHING_API, OPERATIONS
from pairgora.api.openapi import document as document_of
from tests.matching.support import LEARNER, TEACHER


def test_the_token_goes_in_either_header_or_in_an_argument(ann):
    ann.publish(*LEARNER)
    for path, headers in [
        ("/api/needs", {"Authorization": f"bearer  {ann.token} "}),
        ("/api/needs/", {"X-Anonymous-Token": ann.token}),
        (f"/api/needs?anonymous_token={ann.token}", {}),
    ]:
        status, reply = ann.send("GET", path, None, headers)
        assert (status, len(reply["needs"])) == (200, 1)


@pytest.mark.parametrize(
    ("header", "says"),
    [
        ("Bearer pgm_wrong", "wrong"),
        ("Bearer ${TOKEN}", "not expanded"),
        ("Bearer", "not expanded"),
    ],
)
def test_a_bad_token_is_never_taken_as_none(ann, mailoutbox, header, says):
    need = {"i_seek": LEARNER[0], "i_offer": LEARNER[1], "contact": {"email": ann.address}}
    status, reply = ann.send("POST", "/api/needs", need, {"Authorization": header})
    assert (status, reply["error_code"], mailoutbox) == (401, "INVALID_TOKEN", [])
    assert says in reply["message"]


def test_routes_that_need_a_token_say_so(ann):
    for route in OPERATIONS:
        status, _ = ann.call(route.methods[0], re.sub(r"{\w+}", "x", MATCHING_API.path_of(route)))
        assert status == (422 if route.tool.access == Access.ANYONE else 401)


def test_arguments_are_read_as_clients_send_them(ann):
    first = ann.publish(*LEARNER, safe_tags=["piano", "cardiff"])
    status, reply = ann.try_publish(
        f"\x1b[31m{LEARNER[0]}\x00\ud800\n",
        LEARNER[1],
        contact=json.dumps({"email": " ANN@example.com"}),
        safe_tags='["Piano", "cardiff"]',
        teaser=None,
        anonymous_token="",
        chatInput="the user's chat",
    )
    assert (status, reply["need_id"]) == (201, first)
    assert ann.poll("need_id=null&limit=500&unviewed_only=")["total"] == 0
    assert "did you mean `teaser`" in ann.try_publish(*LEARNER, teasr="Hello")[1]["message"]


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "code"),
    [
        ("POST", "/api/needs", b"{", 422, "INVALID_JSON"),
        ("POST", "/api/needs", b"\xff\xfe\x00", 422, "INVALID_JSON"),
        ("POST", "/api/needs", b"[1]", 422, "INVALID_ARGUMENT"),
        ("POST", "/api/needs", b"[" * 5000, 422, "TOO_DEEP"),
        ("POST", "/api/needs", b" " * 1_100_000, 413, "TOO_LARGE"),
        ("PUT", "/api/needs", b"", 405, "METHOD_NOT_ALLOWED"),
        ("POST", "/api/matches/1/2/3", b"", 404, "NOT_FOUND"),
    ],
    ids=range(7),
)
def test_every_error_has_the_one_form(db, client, method, path, body, status, code):
    response = client.generic(method, path, body, "application/json")
    assert response.status_code == status
    assert (response.json()["ok"], response.json()["error_code"]) == (False, code)


def test_an_outage_is_a_503(ann, monkeypatch):
    ann.publish(*LEARNER)

    def fail(*arguments):
        raise OperationalError("database or disk is full")

    monkeypatch.setattr(needs, "_queue", fail)
    assert ann.try_publish(*TEACHER)[1]["error_code"] == "UNAVAILABLE"
    assert len(ann.ok("GET", "/api/needs")["needs"]) == 1


def test_no_arguments_cause_a_server_error(ann, revealed):
    values = st.recursive(
        st.none() | st.booleans() | st.floats() | st.integers() | st.text() | st.just(LEARNER[0]),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("email"), inner),
        max_leaves=4,
    )

    @hypothesis_settings(max_examples=80, suppress_health_check=list(HealthCheck))
    @given(
        st.sampled_from([route for route in OPERATIONS if route.methods[0] in METHODS_WITH_BODY]),
        st.data(),
    )
    def call(route, data):
        fields = st.sampled_from(sorted(route.tool.input.model_fields))
        path = MATCHING_API.path_of(route).format(need_id=ann.need, match_id=revealed)
        assert (
            ann.call(route.methods[0], path, **data.draw(st.dictionaries(fields, values)))[0] < 500
        )

    call()


def test_tokens_that_verified_nothing_share_their_networks_limit(person, settings):
    ann, bob, eve = person("ann"), person("bob"), person("eve")
    ann.publish(*LEARNER)
    bob.try_publish(*TEACHER)
    eve.try_publish(*TEACHER)
    settings.PAIRGORA_RATE_LIMITS = True
    assert {bob.call("GET", "/api/needs")[0] for _ in range(60)} == {200}
    assert [one.call("GET", "/api/needs")[0] for one in (eve, ann)] == [429, 200]


def test_the_openapi_document_is_valid_and_fits_gpt_actions(db, client):
    document = client.get("/api/openapi").json()
    schemathesis.openapi.from_dict(document).validate()
    operations = [operation for path in document["paths"].values() for operation in path.values()]
    assert document["openapi"] == "3.1.0"
    assert len({operation["operationId"] for operation in operations}) == 14
    assert max(len(operation["description"]) for operation in operations) <= 300
    assert not re.search(r'"(anyOf|oneOf|allOf)"', json.dumps(document))


def test_every_route_takes_and_gives_what_the_document_says(request, ann, bob):
    document, seen = document_of(MATCHING_API), set()

    def check(value, described):
        schema = described["content"]["application/json"]["schema"]
        Draft202012Validator({**schema, "components": document["components"]}).validate(value)
        return schema

    def checked(method, path, body, headers, send=ann.send):
        status, reply = send(method, path, body, headers)
        kind = re.sub(r"[0-9a-f-]{36}", "{}", path.partition("?")[0])
        (template,) = [p for p in document["paths"] if re.sub(r"{\w+}", "{}", p) == kind]
        operation = document["paths"][template][method.lower()]
        if body:
            check(body, operation["requestBody"])
        schema = check(
            reply, operation["responses"].get(str(status), operation["responses"]["default"])
        )
        name = schema["$ref"].rpartition("/")[2]
        assert reply.keys() <= document["components"]["schemas"][name]["properties"].keys()
        if reply["ok"]:
            seen.add(operation["operationId"])
        return status, reply

    ann.send = checked
    match_id = request.getfixturevalue("revealed")
    ann.poll()
    ann.ok("GET", "/api/needs")
    for action in ("view", "decline"):
        ann.ok("POST", f"/api/matches/{match_id}/{action}")
    ann.ok("PATCH", f"/api/needs/{ann.need}", teaser="Changed")
    for method in ("GET", "DELETE"):
        ann.ok(method, f"/api/needs/{ann.need}")
    for kind in ("contact", "auth"):
        ann.ok("POST", f"/api/{kind}/send-code", email=ann.address)
    ann.ok("POST", "/api/auth/verify-code", email=ann.address, code=ann.code())
    ann.ok("POST", "/api/auth/revoke")
    assert seen == {route.tool.name for route in OPERATIONS}


def test_the_page_and_the_skill_state_the_mode(db, client, request):
    for words in ("sent to no outside model", "mock-judge at 127.0.0.1"):
        for path in ("/matching", "/matching/skill.md"):
            text = client.get(path).text
            assert words in text
            assert "/api/match/mcp" in text
        request.getfixturevalue("judge")
    assert client.get("/matching/skill.md").text.startswith("---\nname: pairgora-matching\n")


@pytest.mark.parametrize(
    ("name", "value"), [("PAIRGORA_MATCHING", False), ("PAIRGORA_PRIVATE", True)]
)
def test_switched_off_and_on_a_team_site_there_is_no_matching(ann, client, settings, name, value):
    setattr(settings, name, value)
    for method, path in [("POST", "/api/needs"), ("GET", "/api/matches"), ("GET", "/api/openapi")]:
        status, reply = ann.call(method, path)
        assert (status, reply["error_code"]) == (404, "NOT_FOUND")
    assert client.get("/matching").status_code != 200
    assert worker.matching_jobs() == []
