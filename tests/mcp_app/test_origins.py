"""`PAIRGORA_ALLOWED_ORIGINS`, on a running server."""

import httpx
import pytest
from django.core.exceptions import ImproperlyConfigured

from mcp_app.origins import allowed_origins

TOOL = "https://tool.example"
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
SHARED_WITH = "access-control-allow-origin"


@pytest.fixture(scope="module")
def web(make_module_site):
    site = make_module_site(PAIRGORA_ALLOWED_ORIGINS=f"http://other.example, {TOOL}/").start()
    with httpx.Client(base_url=site.url, headers={"Origin": TOOL}, timeout=60) as client:
        yield client


@pytest.mark.parametrize(
    "path", ["/api/mcp", "/api/mcp/member", "/api/match/mcp", "/api/v1/seek", "/api/needs"]
)
def test_only_a_listed_origin_passes_the_preflight(web, path):
    asked = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,content-type,mcp-protocol-version",
    }
    answer = web.options(path, headers=asked)
    assert (answer.status_code, answer.headers[SHARED_WITH]) == (200, TOOL)
    assert "authorization" in answer.headers["access-control-allow-headers"]
    assert "access-control-allow-credentials" not in answer.headers
    assert SHARED_WITH not in web.options(path, headers=asked | {"Origin": f"{TOOL}.org"}).headers


def test_a_listed_origin_reads_replies_and_challenges_but_no_page(web):
    replies = [web.post(path, json=PING) for path in ("/api/mcp", "/api/mcp/member")]
    replies.append(web.get("/api/v1/cards"))
    assert [reply.status_code for reply in replies] == [200, 401, 200]
    assert {reply.headers[SHARED_WITH] for reply in replies} == {TOOL}
    assert "WWW-Authenticate" in replies[1].headers["access-control-expose-headers"]
    assert SHARED_WITH not in web.get("/trail").headers
    assert web.post("/api/mcp", json=PING, headers={"Origin": f"{TOOL}.org"}).status_code == 403


def test_origins_are_read_as_people_write_them(settings):
    settings.PAIRGORA_ALLOWED_ORIGINS = "HTTPS://Tool.example:443/,http://[::1]:6274 *"
    assert allowed_origins() == [TOOL, "http://[::1]:6274", "*"]
    for settings.PAIRGORA_ALLOWED_ORIGINS in ("tool.example", f"{TOOL}/app", "https://*.example"):
        with pytest.raises(ImproperlyConfigured, match="origins with no path"):
            allowed_origins()
