"""The whole flow on a running server. `python -m bench.conformance` adds the npm clients."""

import asyncio
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import sync_playwright

from tests.browser.conftest import NAMES
from tests.support.human import Human
from tests.support.oauth import code_in, start_flow
from tests.support.samples import card

CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)


def apart(work):
    """In a thread of its own, as another test's event loop may be running in this one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work).result()


@pytest.fixture(scope="module")
def pair(server):
    return server.create_pair("Ada and Claude")


@pytest.fixture(scope="module")
def human(server, pair):
    return Human(server, pair)


class AskedAgain(Exception):
    pass


def test_the_official_client_goes_from_no_credential_to_a_store_until_revoked(server, human):
    consents = []

    def approve(start_url):
        human.browser.get(human.allow(human.browser.get(start_url).headers["Location"]))

    async def open_url(url):
        if consents:
            raise AskedAgain
        consents.append(asyncio.create_task(asyncio.to_thread(approve, url)))

    async def connected():
        async with httpx2.AsyncClient(
            auth=BrowserAuth("Example", open_url=open_url), timeout=60
        ) as http:
            transport = streamable_http_client(f"{server.url}/api/mcp/member", http_client=http)
            async with Client(transport) as client:
                stored = await client.call_tool("pairgora_store", card("Stored through OAuth."))
                assert stored.structured_content["signal_strength"] == "strong"
                assert "Signed in through Example" in human.browser.get("/me/agents").text
                human.revoke_agents()
                with pytest.raises(Exception) as caught:  # noqa: PT011 - the client wraps it
                    await client.call_tool("pairgora_quota", {})
                assert isinstance(caught.value.__cause__ or caught.value, AskedAgain)

    apart(lambda: asyncio.run(connected()))


@pytest.mark.parametrize("path", ["/api/mcp", "/api/match/mcp"])
def test_a_code_sent_many_times_at_once_gives_one_token_for_one_service(server, human, path):
    consent_url, exchange = start_flow(server.url, "https://client.example/back", path)
    form = exchange | code_in(human.allow(consent_url))
    with ThreadPoolExecutor(4) as threads:
        url = f"{server.url}/oauth/token"
        replies = list(threads.map(lambda _: httpx.post(url, data=form, timeout=60), range(4)))
    assert sorted(reply.status_code for reply in replies) == [200, 400, 400, 400]
    (token,) = (reply.json()["access_token"] for reply in replies if reply.is_success)
    for service, tool in (("/api/mcp", "pairgora_quota"), ("/api/match/mcp", "poll_matches")):
        reply = server.client(token, service).call(tool)
        assert ("invalid_token" in str(reply).lower()) == (service != path), reply


class Callback(BaseHTTPRequestHandler):
    """Hands on to another origin, as the callbacks of hosted clients do."""

    def do_GET(self):
        self.send_response(302 if self.path.startswith("/back") else 200)
        onward = f"http://localhost:{self.server.server_port}/done?{urlsplit(self.path).query}"
        self.send_header("Location", onward)
        self.send_header("Content-Type", "text/html")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_chromium_follows_the_consent_back_to_the_client(server, human):
    def consent(url):
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=CHROMIUM)
            page = browser.new_page(viewport={"width": 360, "height": 800})
            cookies = human.browser.cookies.items()
            page.context.add_cookies(
                [{"name": k, "value": v, "url": server.url} for k, v in cookies]
            )
            page.goto(url)
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            page.get_by_role("button", name="Allow").click()
            page.wait_for_url("http://localhost:*/done?*")
            return page.url

    with ThreadingHTTPServer(("127.0.0.1", 0), Callback) as client:
        threading.Thread(target=client.serve_forever, daemon=True).start()
        try:
            back = f"http://127.0.0.1:{client.server_port}/back"
            consent_url, exchange = start_flow(server.url, back, "/api/mcp/member")
            form = exchange | code_in(apart(lambda: consent(consent_url)))
        finally:
            client.shutdown()
    assert httpx.post(f"{server.url}/oauth/token", data=form).json()["scope"] == "community"
