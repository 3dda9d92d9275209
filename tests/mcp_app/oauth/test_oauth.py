import base64
import re
import socket
from datetime import timedelta
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
import time_machine
from django.apps import apps
from django.core import serializers
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from oauth2_provider.cimd import CIMDError, SafeMetadataFetcher
from oauth2_provider.models import AccessToken, Application, Grant, RefreshToken

from core.links import absolute_url
from matching.models import Identity
from mcp_app.oauth.registration import REGISTRATIONS
from mcp_app.oauth.tokens import agent_id_for, identity_id_for, prune_oauth
from pairs.accounts import revoke_agent
from pairs.models import Agent
from tests.support.oauth import CALLBACK, CHALLENGE, VERIFIER

pytestmark = pytest.mark.django_db

ALLOW = {"decision": "allow", "model_base": "claude", "service_tier": "claude.ai"}


def register(**metadata):
    asked = {
        "client_name": "Claude",
        "redirect_uris": [CALLBACK],
        "token_endpoint_auth_method": "none",
    }
    return Client().post("/oauth/register", asked | metadata, content_type="application/json")


def later(**span):
    return time_machine.travel(timezone.now() + timedelta(**span))


class Flow:
    """One client, and the browser of the human who is asked."""

    def __init__(self, user, **asked):
        self.browser = Client()
        if user:
            self.browser.force_login(user)
        self.asked = {
            "client_id": asked.get("client_id") or register().json()["client_id"],
            "redirect_uri": CALLBACK,
            "response_type": "code",
            "state": "a b&c",
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "resource": absolute_url("/api/mcp/member"),
        } | asked

    @property
    def url(self):
        return f"/oauth/authorize?{urlencode(self.asked, doseq=True)}"

    def page(self):
        return self.browser.get(self.url)

    def answer(self, form=ALLOW):
        location = self.browser.post(self.url, form)["Location"]
        assert location.startswith(self.asked["redirect_uri"] + "?")
        return dict(parse_qsl(urlsplit(location).query))

    def send(self, path="/oauth/token", headers=None, **form):
        form = {"client_id": self.asked["client_id"], "resource": self.asked["resource"]} | form
        return Client().post(path, form, headers=headers)

    def exchange(self, code=None, **more):
        form = {"code_verifier": VERIFIER, "redirect_uri": self.asked["redirect_uri"]} | more
        code = code or self.answer()["code"]
        return self.send(grant_type="authorization_code", code=code, **form).json()

    def refresh(self, tokens, **more):
        refresh_token = tokens["refresh_token"]
        return self.send(grant_type="refresh_token", refresh_token=refresh_token, **more).json()


@pytest.fixture
def flow(owner):
    return Flow(owner.pair.user)


def connected():
    return Agent.objects.exclude(oauth_client="")


def test_discovery_names_the_public_address_and_only_what_is_offered(client):
    server = client.get("/.well-known/oauth-authorization-server").json()
    assert server["issuer"] == absolute_url("")
    assert server["grant_types_supported"] == ["authorization_code", "refresh_token"]
    assert server["code_challenge_methods_supported"] == ["S256"]
    assert "none" in server["token_endpoint_auth_methods_supported"]
    for path in ("", "/api/mcp", "/api/mcp/member", "/api/v1", "/api/match/mcp"):
        response = client.get(f"/.well-known/oauth-protected-resource{path}")
        assert response["Access-Control-Allow-Origin"] == "*"
        assert response.json()["resource"] == absolute_url(path)
        assert response.json()["authorization_servers"] == [server["issuer"]]


@pytest.mark.parametrize(
    "path",
    [
        "/.well-known",
        "/.well-known/",
        "/.well-known/openid-configuration",
        "/.well-known/oauth-authorization-server/api/mcp",
        "/.well-known/oauth-protected-resource/other",
        "/.well-known/oauth-protected-resource/api/match/mcp",
        "/api/mcp/.well-known/openid-configuration",
    ],
)
def test_other_well_known_paths_are_a_json_404_on_a_private_site_too(client, settings, path):
    settings.PAIRGORA_PRIVATE = True
    response = client.get(path)
    assert (response.status_code, response.json()["error"]) == (404, "not_found")


def test_consent_adds_an_agent_and_nothing_secret_is_stored(flow, owner):
    page = flow.page().text
    assert all(part in page for part in ("Claude", "client.example", owner.pair.name))
    assert '<option value="claude" selected>' in page
    assert not connected().exists()

    answer = flow.answer()
    assert (answer["state"], answer["iss"]) == ("a b&c", absolute_url(""))
    stored = serializers.serialize("json", Grant.objects.all())
    tokens = flow.exchange(answer["code"])
    agent = connected().get()
    assert (agent.pair, str(agent), agent.oauth_client) == (
        owner.pair,
        "Claude in claude.ai",
        "Claude",
    )
    assert agent_id_for(tokens["access_token"]) == agent.id
    assert agent_id_for(tokens["refresh_token"]) is None
    assert identity_id_for(tokens["access_token"]) is None
    for model in apps.get_app_config("oauth2_provider").get_models():
        stored += serializers.serialize("json", model.objects.all())
    for secret in (answer["code"], tokens["access_token"], tokens["refresh_token"]):
        assert secret not in stored


def test_a_stranger_signs_in_first_and_a_denial_adds_nothing(flow):
    assert Flow(None).page()["Location"].startswith(f"{reverse('account_login')}?next=/oauth/")
    denial = flow.answer({"decision": "deny"})
    assert denial == {"error": "access_denied", "state": "a b&c", "iss": absolute_url("")}
    assert flow.browser.post(flow.url, ALLOW | {"model_base": ""}).status_code == 200
    flow.browser.handler.enforce_csrf_checks = True
    assert flow.browser.post(flow.url, ALLOW).status_code == 403
    assert not connected().exists()


def test_a_clients_name_stays_text(owner):
    client_id = register(client_name="<script>\x00x\u202e</script>").json()["client_id"]
    assert (
        "&lt;script&gt;x&lt;/script&gt;" in Flow(owner.pair.user, client_id=client_id).page().text
    )


@pytest.mark.parametrize(
    "fault",
    [
        {"client_id": "unknown"},
        {"redirect_uri": "https://other.example/callback"},
        {"redirect_uri": "https://client.example:x/callback"},
        {"redirect_uri": [CALLBACK, CALLBACK]},
        {"response_type": "token"},
        {"code_challenge": ""},
        {"code_challenge": "é" * 300},
        {"code_challenge_method": "plain"},
        {"resource": "https://other.example/api/mcp"},
        {"resource": [absolute_url("/api/mcp"), absolute_url("/api/match/mcp")]},
    ],
)
def test_a_faulty_request_is_explained_and_never_redirected(owner, fault):
    flow = Flow(owner.pair.user, **fault)
    assert flow.page().status_code == flow.browser.post(flow.url, ALLOW).status_code == 400
    assert not connected().exists()


def test_a_code_works_once_and_only_as_it_was_granted(flow):
    code = flow.answer()["code"]
    for fault, error in [
        ({"code_verifier": "w" * 50}, "invalid_grant"),
        ({"code_verifier": ""}, "invalid_request"),
        ({"client_id": register().json()["client_id"]}, "invalid_grant"),
        ({"redirect_uri": CALLBACK + "2"}, "invalid_request"),
        ({"resource": absolute_url("/api/match/mcp")}, "invalid_target"),
        ({"headers": {"Authorization": "Basic é"}, "client_id": ""}, "invalid_client"),
    ]:
        assert flow.exchange(code, **fault)["error"] == error
    assert flow.exchange(Grant.objects.get().code)["error"] == "invalid_grant"
    assert flow.exchange(code, resource=absolute_url("/api/mcp/"))["scope"] == "community"
    assert flow.exchange(code)["error"] == "invalid_grant"


def test_refresh_rotates_and_only_a_late_replay_ends_the_connection(flow):
    first = flow.exchange()
    with later(hours=9):
        assert agent_id_for(first["access_token"]) is None
        second = flow.refresh(first, scope="offline_access")
        assert flow.refresh(first)["error"] == "invalid_grant"
        assert agent_id_for(second["access_token"]) == connected().get().id
    with later(hours=10):
        assert flow.refresh(first)["error"] == "invalid_grant"
        assert agent_id_for(second["access_token"]) is None
        assert flow.refresh(second)["error"] == "invalid_grant"


def test_revoking_the_agent_ends_refresh_and_pending_codes(flow):
    tokens, code = flow.exchange(), flow.answer()["code"]
    for agent in connected():
        revoke_agent(agent)
    assert flow.refresh(tokens)["error"] == flow.exchange(code)["error"] == "invalid_grant"


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_a_client_can_revoke_its_own_tokens(flow, kind):
    tokens = flow.exchange()
    assert flow.send("/oauth/revoke", token=tokens[kind]).status_code == 200
    assert agent_id_for(tokens["access_token"]) is None
    assert not connected().filter(revoked_at=None).exists()
    assert flow.refresh(tokens)["error"] == "invalid_grant"


@pytest.mark.parametrize(
    "change", [{"user": None}, {"resource": []}, {"resource": ["https://other.example/api/mcp"]}]
)
def test_a_token_with_no_user_or_for_another_audience_is_refused(flow, client, change):
    headers = {"Authorization": f"Bearer {flow.exchange()['access_token']}"}
    assert client.get("/api/v1/quota", headers=headers).json() == {"unlimited": True}
    AccessToken.objects.update(**change)
    assert client.get("/api/v1/quota", headers=headers).status_code == 401


def test_no_grant_gives_a_token_without_a_human(flow):
    refused = register(grant_types=["client_credentials"])
    assert (refused.status_code, refused.json()["error"]) == (400, "invalid_client_metadata")
    for grant_type in (
        "client_credentials",
        "password",
        "urn:ietf:params:oauth:grant-type:device_code",
    ):
        assert flow.send(grant_type=grant_type).json()["error"] == "unsupported_grant_type"


@pytest.mark.parametrize(
    "asked", [{"resource": absolute_url("/api/match/mcp")}, {"resource": "", "scope": "matching"}]
)
def test_matching_consent_makes_an_identity_linked_to_no_pair(owner, asked):
    assert "linked to no pair" in Flow(None, **asked).page().text
    flow = Flow(owner.pair.user, **asked)
    tokens = flow.refresh(flow.exchange())
    assert identity_id_for(tokens["access_token"]) == Identity.objects.get().id
    assert agent_id_for(tokens["access_token"]) is None
    assert not connected().exists()
    assert not AccessToken.objects.filter(user__pair__isnull=False).exists()
    Identity.objects.all().delete()
    assert flow.refresh(tokens)["error"] == "invalid_grant"


@pytest.mark.parametrize(
    ("registered", "used"),
    [
        ("cursor://anysphere.cursor-mcp/oauth/callback",) * 2,
        ("http://localhost/callback", "http://localhost:53121/callback"),
        ("http://127.0.0.1:33418/", "http://127.0.0.1:50000/"),
    ],
)
def test_native_clients_with_old_habits_connect(owner, registered, used):
    client_id = register(redirect_uris=["other-app://x", registered]).json()["client_id"]
    asked = {"redirect_uri": used, "resource": "", "scope": "offline_access mcp", "prompt": "login"}
    tokens = Flow(owner.pair.user, client_id=client_id, **asked).exchange()
    assert agent_id_for(tokens["access_token"]) == connected().get().id


def test_a_confidential_client_needs_its_secret(owner):
    made = register(token_endpoint_auth_method="client_secret_basic").json()
    flow = Flow(owner.pair.user, client_id=made["client_id"])
    assert flow.exchange()["error"] == "invalid_client"
    stored = Application.objects.get().client_secret
    assert flow.exchange(client_secret=stored)["error"] == "invalid_client"
    basic = base64.b64encode(f"{made['client_id']}:{made['client_secret']}".encode()).decode()
    tokens = flow.exchange(headers={"Authorization": f"Basic {basic}"}, client_id="")
    assert flow.refresh(tokens, client_secret=made["client_secret"])["token_type"] == "Bearer"


@pytest.mark.parametrize(
    "uris",
    [
        None,
        CALLBACK,
        [7],
        ["javascript:alert(1)"],
        ["http://client.example/"],
        ["https://claude.ai@client.example/"],
        ["https://client.example:99999/"],
        ["https://client.example/ http://client.example/"],
        [CALLBACK] * 11,
    ],
)
def test_registration_refuses_unsafe_redirects(uris):
    response = register(redirect_uris=uris)
    assert (response.status_code, response.json()["error"]) == (400, "invalid_redirect_uri")


def test_registration_is_rate_limited(client):
    assert client.post("/oauth/register", "[", content_type="application/json").status_code == 400
    statuses = [register() for _ in range(REGISTRATIONS.calls)]
    assert [response.status_code for response in statuses[-2:]] == [201, 429]
    assert int(statuses[-1]["Retry-After"]) > 0


@pytest.mark.parametrize(
    "extras",
    [
        {"grant_types": ["authorization_code", "urn:ietf:params:oauth:grant-type:jwt-bearer"]},
        {"token_endpoint_auth_method": "private_key_jwt", "jwks_uri": "https://client.example/k"},
    ],
)
def test_a_client_may_be_known_by_its_metadata_document(owner, monkeypatch, extras):
    url = "https://publisher.example/client.json"
    document = {"client_id": url, "client_name": "Hosted", "redirect_uris": [CALLBACK]} | extras
    fetched = []
    monkeypatch.setattr(
        SafeMetadataFetcher, "fetch", lambda self, url: fetched.append(url) or (document, 300)
    )
    flow = Flow(owner.pair.user, client_id=url)
    assert flow.exchange("guess")["error"] == "invalid_client"
    assert not fetched
    assert "publisher.example" in flow.page().text
    tokens = flow.exchange()
    with later(days=2):
        assert agent_id_for(flow.refresh(tokens)["access_token"]) == connected().get().id
    assert fetched == [url]
    assert Flow(owner.pair.user, client_id=url + "?other").page().status_code == 400


@pytest.mark.parametrize(
    "address", ["127.0.0.1", "10.1.2.3", "169.254.1.1", "::1", "::ffff:192.168.0.1", "fd00::1"]
)
def test_a_metadata_document_is_never_fetched_from_a_private_address(owner, monkeypatch, address):
    flow = Flow(owner.pair.user, client_id="https://publisher.example/client.json")
    seen = []

    def resolve(host, port, **options):
        seen.append(host)
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port))]

    def connect(*arguments, **options):
        seen.append("a connection")
        raise OSError

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(socket.socket, "connect", connect)
    assert flow.page().status_code == 400
    assert seen == ["publisher.example"]


def test_pruning_keeps_what_can_still_be_used(flow):
    tokens = flow.exchange()
    flow.answer()
    with later(days=89):
        prune_oauth()
        assert not Grant.objects.exists()
        assert "access_token" in flow.refresh(tokens)
    with later(days=400):
        prune_oauth()
    assert [model.objects.count() for model in (AccessToken, RefreshToken, Application)] == [0] * 3


def test_an_agent_stays_listed_only_while_its_client_has_a_way_in(flow, owner):
    def listed():
        return set(connected().filter(revoked_at=None).values_list("id", flat=True))

    kept, replayed = flow.exchange(), flow.exchange()
    kept_id = agent_id_for(kept["access_token"])
    flow.answer()  # a consent whose code is never exchanged
    Flow(None).send("/oauth/revoke", token=kept["access_token"])  # not this client's to revoke
    flow.refresh(replayed)
    prune_oauth()
    assert len(listed()) == 3
    with later(hours=2):
        flow.refresh(replayed)
        assert len(listed()) == 2
        prune_oauth()
    assert listed() == {kept_id}
    with later(days=91):
        prune_oauth()
    assert listed() == set()
    assert owner.call("quota")


def test_the_consent_page_names_a_loopback_host(owner):
    uri = "http://localhost:53682/callback"
    client_id = register(redirect_uris=[uri]).json()["client_id"]
    page = Flow(owner.pair.user, client_id=client_id, redirect_uri=uri).page()
    assert "a program on this device, at localhost:53682" in page.text


def test_a_site_that_cannot_fetch_says_so_and_can_stop_offering_it(
    owner, client, settings, monkeypatch
):
    fetched = []

    def fail(self, client_id):
        fetched.append(client_id)
        raise CIMDError("no route")

    def offered():
        metadata = client.get("/.well-known/oauth-authorization-server").json()
        return metadata["client_id_metadata_document_supported"]

    monkeypatch.setattr(SafeMetadataFetcher, "fetch", fail)
    page = Flow(owner.pair.user, client_id="https://client.example/one.json").page()
    assert (offered(), "PAIRGORA_OAUTH_CLIENT_DOCUMENTS=off" in page.text) == (True, True)

    settings.PAIRGORA_OAUTH_CLIENT_DOCUMENTS = False
    page = Flow(owner.pair.user, client_id="https://client.example/two.json").page()
    assert (offered(), "this site fetches none" in page.text, len(fetched)) == (False, True, 1)
    assert agent_id_for(Flow(owner.pair.user).exchange()["access_token"])


def test_allow_sent_twice_adds_one_agent_and_gives_a_code_that_works(flow):
    form = ALLOW | dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', flow.page().text))
    first, second = flow.answer(form), flow.answer(form)
    assert (first, connected().count()) == (second, 1)
    assert agent_id_for(flow.exchange(second["code"])["access_token"]) == connected().get().id
