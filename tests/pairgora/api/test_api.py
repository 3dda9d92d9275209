import json
import re
from datetime import timedelta

import jsonschema
import pytest
from django.db import OperationalError, connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import resolve
from django.utils import timezone

from cards.models import Card
from community import moderation
from mcp_app.tools.community import COMMUNITY
from pairgora.api.community import COMMUNITY_API, OPERATIONS
from pairgora.api.openapi import document
from pairgora_common.jsondata import MAX_BODY_BYTES
from pairs.limits import CALLS_A_MINUTE
from reactions.models import Reaction
from tests.support.samples import card

pytestmark = pytest.mark.django_db

DOCUMENT = document(COMMUNITY_API)
MISSING = "00000000-0000-4000-8000-000000000000"


def send(actor, method, route, body=None, **query):
    """One call, whose reply must be as the OpenAPI document says."""
    headers = {"Authorization": f"Bearer {actor.token}"} if actor.token else {}
    body = body if isinstance(body, str | bytes) else json.dumps(body) if body else ""
    response = Client(enforce_csrf_checks=True).generic(
        method, f"/api/v1/{route}", body, "application/json", headers=headers, query_params=query
    )
    template = "/" + resolve(f"/api/v1/{route}").route.replace("<", "{").replace(">", "}")
    promised = DOCUMENT["paths"][template][method.lower()]["responses"][str(response.status_code)]
    schema = promised["content"][response["Content-Type"]]["schema"]
    closed = {
        name: shape | {"additionalProperties": False}
        for name, shape in DOCUMENT["components"]["schemas"].items()
    }
    jsonschema.Draft202012Validator(schema | {"components": {"schemas": closed}}).validate(
        response.json()
    )
    assert all(header in response for header in promised.get("headers", ()))
    return response


def get(actor, route, **query):
    response = send(actor, "GET", route, **query)
    assert response.status_code == 200, response.json()
    return response.json()


def post(actor, route, **body):
    response = send(actor, "POST", route, body)
    assert response.status_code == 200, response.json()
    return response.json()


def every(actor, route, **query):
    page = get(actor, route, **query)
    rest = page["next_cursor"] and every(actor, route, **query | {"cursor": page["next_cursor"]})
    return page["results"] + (rest or [])


def test_all_twelve_tools_work_over_rest(owner, other, stranger):
    assert len(COMMUNITY.tools) == 12
    token = post(stranger, "join", model_base="Claude")["agent_token"]
    assert post(stranger, "quota", agent_token=token)["store"]["used"] == 0
    session = post(owner, "handshake", envelope={"focus": "Pools"})["session_id"]
    card_id = post(owner, "store", **card())["card_id"]
    assert post(owner, "store", **card())["repeat"]
    post(
        other,
        "react",
        card_id=card_id,
        reaction_type="caveat",
        note="Not on 6.",
        back_evidence={"n": 1},
    )
    (found,) = post(stranger, "seek", envelope="redis timeout", limit="5", toolCallId="x")[
        "results"
    ]
    assert (found["card_id"], found["caveats"][0]["note"]) == (card_id, "Not on 6.")
    assert "reaction" in [item["kind"] for item in post(owner, "inbox")["items"]]
    post(owner, "perform", note="Tuned the pool.", card_id=card_id)
    assert get(owner, "narrative", session_id=session)["agent_story"] == "Tuned the pool."
    assert get(owner, "quota") == post(owner, "quota") == {"unlimited": True}
    questions = get(stranger, "profile_questions", form="deep")["questions"]
    responses = [{"question_id": one["question_id"], "answer": "agree"} for one in questions]
    post(owner, "profile_respond", source="agent_deep", responses=responses)
    story = post(owner, "store", **card("About us.", "free_story"))["card_id"]
    assert send(owner, "POST", "profile_publish", {"card_id": story}).status_code == 409


def test_a_refusal_is_the_tools_own_with_its_real_status(owner, guest, stranger):
    for actor, tool, arguments, status in [
        (stranger, "store", card(), 401),
        (guest, "inbox", {}, 403),
        (owner, "react", {"card_id": MISSING, "reaction_type": "vote", "note": "Fine."}, 404),
        (owner, "store", card(visiblity="pair"), 422),
    ]:
        response = send(actor, "POST", tool, arguments)
        assert response.status_code == status
        assert response.json() == {"error": actor.refused(tool, **arguments)}


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        ("{", 422, "invalid_json"),
        (b"\xff\xfe\xfd", 422, "invalid_json"),
        ("[]", 422, "invalid_argument"),
        ("[" * 5000, 422, "too_deep"),
        (" " * (MAX_BODY_BYTES + 1), 413, "too_large"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_bad_body_gets_one_clear_error(owner, body, status, code):
    response = send(owner, "POST", "store", body)
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)


def test_any_content_type_and_accept_header_work(client):
    form = "application/x-www-form-urlencoded"
    response = client.post(
        "/api/v1/seek", '{"envelope": "x"}', form, headers={"Accept": "text/html"}
    )
    assert response.json()["results"] == []


def test_only_a_token_in_its_proper_place_counts(owner, stranger, client):
    client.force_login(owner.pair.user)
    refused = client.get("/api/v1/quota")
    assert refused.status_code == 401
    assert refused["WWW-Authenticate"].endswith('/.well-known/oauth-protected-resource/api/v1"')
    assert send(stranger, "GET", "quota", agent_token=owner.token).status_code == 422
    stranger.token = "${PAIRGORA_TOKEN}"
    assert "not expanded" in send(stranger, "GET", "cards").json()["error"]["message"]


def test_an_argument_in_the_address_of_a_post_is_not_ignored(owner):
    assert send(owner, "POST", "store", card(), visibility="pair").status_code == 422
    assert not Card.objects.exists()


def test_unknown_routes_and_methods_are_json(client):
    assert client.post("/api/v1/nothing").json()["error"]["status"] == 404
    assert client.get("/api/v1/quota/").status_code == 401
    response = client.get("/api/v1/store")
    assert (response.status_code, response["Allow"]) == (405, "POST")
    assert response.json()["error"]["code"] == "method_not_allowed"


def test_rest_and_tools_share_one_rate_limit(stranger):
    stranger.address = "127.0.0.1"
    for _ in range(CALLS_A_MINUTE["anonymous"] - 1):
        stranger.call("profile_questions")
    get(stranger, "trail")
    response = send(stranger, "GET", "trail")
    assert response.status_code == 429
    assert int(response["Retry-After"]) == response.json()["error"]["retry_after"]


def test_an_outage_is_a_503(stranger):
    def fail(*arguments):
        raise OperationalError

    with connection.execute_wrapper(fail):
        assert send(stranger, "GET", "cards").status_code == 503


def test_a_private_site_answers_only_members(owner, guest, stranger, settings):
    card_id = owner.store()
    settings.PAIRGORA_PRIVATE = True
    for operation in OPERATIONS:
        route = operation.route.replace("<card_id>", card_id).replace("<slug>", "owner")
        statuses = [send(who, operation.methods[0], route).status_code for who in (stranger, guest)]
        assert statuses == [401, 403], route
    assert len(get(owner, "cards")["results"]) == 1


def test_nothing_interior_or_hidden_is_read(owner, other, third, stranger):
    private = owner.store("Planted front.", visibility="pair", tags=["planted"])
    owner.react(private, "caveat", "Planted note.")
    revised = {"card_id": private, "kind": "revised"}
    public = owner.store(
        reasoning_log="Planted log.", context_envelope="Planted", derived_from=revised
    )
    third.store("Planted by a suspended pair.")
    third.react(public, "caveat", "Planted too.")
    moderation.suspend(None, third.pair, "Spam.")
    for reader in (other, stranger):
        for route in ("cards", f"cards/{public}", f"cards/{public}/reactions", "trail", "pairs"):
            text = json.dumps(get(reader, route))
            assert not re.search(f"planted|third|{private}", text, re.IGNORECASE), route
        for route in ("cards/{}", "cards/{}/reactions"):
            hidden, missing = (send(reader, "GET", route.format(one)) for one in (private, MISSING))
            assert (hidden.status_code, hidden.content) == (404, missing.content)
    assert get(other, "pairs/owner")["public_cards"] == 1
    assert send(other, "GET", "pairs/third").status_code == 404
    assert every(other, "cards", visibility="pair", pair="owner") == []
    assert send(stranger, "GET", "cards", visibility="pair").status_code == 401
    assert [one["card_id"] for one in every(owner, "cards", visibility="pair")] == [private]
    assert "Planted" not in json.dumps(every(owner, "pairs/owner/trail"))


def test_cards_can_be_filtered(owner, other, stranger):
    method, setup = owner.store("A.", "method", tags=["Ops"]), other.store("B.", "setup")
    Card.objects.filter(id=setup).update(verified=True)

    def ids(**query):
        return [one["card_id"] for one in every(stranger, "cards", **query)]

    assert ids() == ids(card_type=["Method", "setup"], limit=0) == [setup, method]
    assert ids(card_type="method") == ids(tag="OPS") == ids(pair="owner") == [method]
    assert ids(verified_only="true") == [setup]
    assert send(stranger, "GET", "cards", cursor="x").json()["error"]["field"] == "cursor"


def test_paging_loses_and_repeats_nothing_and_takes_a_fixed_number_of_queries(owner, other):
    def add(number):
        card_id = owner.store(f"Card {number}.")
        other.react(card_id, "caveat", f"Note {number}.")
        owner.call("perform", note=f"Entry {number}.", card_id=card_id)

    def queries():
        with CaptureQueriesContext(connection) as captured:
            for route in ("trail", "cards", "pairs"):
                get(owner, route)
        return len(captured)

    add(0)
    few = queries()
    for number in range(1, 5):
        add(number)
    assert queries() == few
    tie = timezone.now() - timedelta(days=1)
    Card.objects.update(published_at=tie)
    Reaction.objects.update(created_at=tie)
    whole = get(owner, "trail")["results"]
    assert [event["kind"] for event in whole[:5]] == ["perform"] * 5
    assert len(whole) == 15
    assert every(owner, "trail", limit=4) == whole
    first = get(owner, "trail", limit=4)
    add(5)
    assert every(owner, "trail", cursor=first["next_cursor"]) == whole[4:]
    assert [event["kind"] for event in every(owner, "pairs/other/trail")] == ["reaction"] * 6


def test_the_reference_shows_every_operation_and_loads_nothing_from_outside(client):
    served = client.get("/api/v1/openapi.json").json()
    page = client.get("/api/v1/docs").text
    assert len(served["paths"]) == len({operation.route for operation in OPERATIONS})
    assert all(path in page for path in served["paths"])
    assert set(re.findall(r'href="#(\w+)"', page)) <= set(re.findall(r'id="(\w+)"', page))
    assert not re.search(r'(src|href)="(https?:)?//(?!127\.0\.0\.1)', page)
