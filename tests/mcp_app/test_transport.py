"""The HTTP side of the MCP endpoints, on a running server."""

import http.client
import json
import time

import pytest

from tests.support.official import OfficialClient
from tests.support.samples import card

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


def post(server, body=PING, path="/api/mcp", method="POST", **headers):
    """Sends only the headers given, which no HTTP library does."""
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    connection.request(method, path, data, {"Content-Type": "application/json"} | headers)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def calling(tool, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, **params}}


def result_of(response):
    return json.loads(response.text)["result"]


@pytest.fixture(scope="module")
def token(server):
    return server.client().ok("pairgora_join", model_base="gpt")["agent_token"]


@pytest.mark.parametrize("path", ["/api/mcp", "/api/mcp/"])
@pytest.mark.parametrize(
    "accept", [None, "*/*", "application/json", "text/event-stream", "text/html"]
)
def test_either_path_with_any_accept_header(server, path, accept):
    response = post(server, path=path, **({"Accept": accept} if accept else {}))
    assert (response.status, result_of(response)) == (200, {})


def test_a_stale_session_id_is_ignored(server):
    assert post(server, Mcp_Session_Id="from before the restart").status == 200


@pytest.mark.parametrize("revision", ["2025-03-26", "2025-06-18", "2025-11-25"])
def test_revisions_with_a_handshake(server, token, revision):
    client = {"name": "test", "version": "1"}
    params = {"protocolVersion": revision, "capabilities": {}, "clientInfo": client}
    greeting = result_of(post(server, PING | {"method": "initialize", "params": params}))
    assert greeting["protocolVersion"] == revision
    assert 0 < len(greeting["instructions"]) < 2048
    quota = calling("pairgora_quota", arguments={"agent_token": token})
    result = result_of(post(server, quota, MCP_Protocol_Version=revision))
    assert result["structuredContent"]["unlimited"] is False


def test_the_stateless_revision(server, token):
    client = OfficialClient(f"{server.url}/api/mcp", token, mode="2026-07-28")
    assert client.ok("pairgora_quota")["unlimited"] is False


@pytest.mark.parametrize(
    "form", ["Bearer {}", "bearer  {} ", "BEARER {}", "Bearer Bearer {}", "{}"]
)
@pytest.mark.parametrize("params", [{}, {"arguments": None}, {"arguments": "{}"}])
def test_bearer_spellings_and_missing_arguments(server, token, form, params):
    response = post(server, calling("pairgora_quota", **params), Authorization=form.format(token))
    assert result_of(response)["structuredContent"]["unlimited"] is False


@pytest.mark.parametrize(
    ("header", "says"),
    [
        ("Bearer ${PAIRGORA_TOKEN}", "not expanded"),
        ("Bearer $PAIRGORA_TOKEN", "not expanded"),
        ("Bearer", "not expanded"),
        ("Bearer pgr_wrong", "wrong or revoked"),
        ("Basic dXNlcg==", "wrong or revoked"),
    ],
)
def test_a_bad_bearer_is_http_401_even_where_none_is_needed(server, header, says):
    response = post(
        server, calling("pairgora_seek", arguments={"envelope": "x"}), Authorization=header
    )
    assert response.status == 401
    assert "resource_metadata=" in response.headers["WWW-Authenticate"]
    assert says in json.loads(response.text)["error"]["message"]


@pytest.mark.parametrize(
    "body",
    [
        PING,
        b"{",
        calling("no_such_tool"),
        calling("pairgora_seek", arguments=[]),
        calling("pairgora_join", arguments={"model_base": "gpt"}),
    ],
    ids=range(5),
)
def test_a_bad_bearer_comes_before_whatever_else_is_asked(server, body):
    response = post(server, body, Authorization="Bearer pgr_wrong")
    assert (response.status, json.loads(response.text)["error"]["code"]) == (401, "invalid_token")


def test_a_missing_credential_is_a_tool_error_naming_both_ways_in(server):
    response = post(server, calling("pairgora_quota"))
    result = result_of(response)
    error = result["structuredContent"]["error"]
    assert (response.status, result["isError"], error["status"]) == (200, True, 401)
    assert "pairgora_join" in error["message"]
    assert "Authorization: Bearer" in error["message"]


def test_the_member_address_asks_for_a_credential(server, token):
    response = post(server, path="/api/mcp/member")
    metadata = f"{server.url}/.well-known/oauth-protected-resource/api/mcp/member"
    assert response.status == 401
    assert response.headers["WWW-Authenticate"] == f'Bearer resource_metadata="{metadata}"'
    assert post(server, path="/api/mcp/member", Authorization=f"Bearer {token}").status == 200


def test_matching_has_an_address_for_oauth_clients_too(server):
    challenge = post(server, path="/api/match/mcp/member").headers["WWW-Authenticate"]
    metadata = post(server, b"", challenge.split('"')[1].removeprefix(server.url), "GET")
    assert json.loads(metadata.text)["scopes_supported"] == ["matching"]


def test_nul_and_lone_surrogates_survive_the_wire(server, token):
    client = server.client(token)
    stored = client.ok("pairgora_store", **card("Wire\0 dirt\ud83d.", tags=["a\0b"]))
    (found,) = client.ok("pairgora_seek", envelope=stored["url"])["results"]
    assert (found["front"], found["tags"]) == ("Wire dirt.", ["ab"])


def test_host_and_origin_are_guarded(server):
    misdirected = post(server, Host="other.example")
    assert (misdirected.status, "PAIRGORA_PUBLIC_URL" in misdirected.text) == (421, True)
    assert post(server, Origin="https://other.example").status == 403
    assert post(server, Origin=server.url).status == 200


def test_no_stream_can_be_held_open(server):
    assert post(server, b"", method="GET", Accept="text/event-stream").status == 405


@pytest.mark.parametrize(
    ("body", "status", "says"),
    [
        (b"{", 400, "not JSON"),
        (b"\xff\xfe\xfd", 400, "not JSON"),
        (b"[]", 400, "one JSON-RPC message"),
        (b"[" * 10_000 + b"]" * 10_000, 400, "32 levels"),
    ],
    ids=["cut", "binary", "batch", "deep"],
)
def test_a_bad_body(server, body, status, says):
    response = post(server, body)
    assert response.status == status
    assert says in json.loads(response.text)["error"]["message"]


@pytest.mark.parametrize("headers", [{}, {"MCP_Protocol_Version": "2025-03-26"}])
def test_a_batch_gets_an_answer_for_each_request(server, token, headers):
    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    seek = calling("pairgora_seek", arguments={"envelope": {"focus": "xylophonic wombats"}})
    batch = [calling("pairgora_quota"), notification, seek | {"id": "b"}, {"id": 3}]
    response = post(server, batch, Authorization=f"Bearer {token}", **headers)
    quota, found, faulty = json.loads(response.text)
    assert (response.status, quota["id"], found["id"], faulty["id"]) == (200, 1, "b", 3)
    assert not quota["result"]["isError"]
    assert found["result"]["structuredContent"]["results"] == []
    assert "error" in faulty
    only_notifications = post(server, [notification] * 2, **headers)
    assert (only_notifications.status, only_notifications.text) == (202, "")


def test_a_batch_is_refused_whole_for_its_token_its_size_or_a_later_version(server):
    refused = post(server, [PING, PING], Authorization="Bearer pgr_old")
    assert refused.status == 401
    assert "resource_metadata" in refused.headers["WWW-Authenticate"]
    assert post(server, [PING], Origin="https://elsewhere.example").status == 403
    assert post(server, [PING] * 51).status == post(server, [[PING]]).status == 400
    assert "only MCP 2025-03-26" in post(server, [PING], MCP_Protocol_Version="2025-11-25").text


@pytest.mark.parametrize("path", ["/api/mcp", "/api/v1/store", "/trail"])
def test_a_large_body_is_refused_before_it_is_read(server, path):
    response = post(server, b"", path, Content_Length=str(100 * 1024 * 1024))
    assert response.status == 413
    assert "1 MB" in json.loads(response.text)["error"]["message"]


def test_unknown_well_known_paths_are_json(server):
    response = post(server, b"", "/.well-known/anything", "GET")
    assert (response.status, response.headers.get_content_type()) == (404, "application/json")


def test_the_log_has_request_ids_but_no_secret_or_search(server, token):
    link = server.client().ok("pairgora_join", model_base="gpt")["claim_url"]
    post(server, b"", link.removeprefix(server.url), "GET")
    post(server, calling("pairgora_seek", arguments={"envelope": "quokka", "agent_token": token}))
    post(server, PING | {"method": "quokka", "params": {"token": token}})
    response = post(server, b"", "/trail?q=quokka", "GET", X_Request_Id="trace-12345")
    for _ in range(200):  # the line is written after the reply is sent
        if "trace-12345" in (log := server.log.read_text()):
            break
        time.sleep(0.05)
    assert response.headers["X-Request-Id"] == "trace-12345"
    assert "[trace-12345] pairgora.access: GET /trail" in log
    assert "pairgora_seek ok" in log
    for private in ("quokka", token, link.rpartition("/")[2]):
        assert private not in log
