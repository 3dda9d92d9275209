"""Getting agents' tokens by OAuth's device flow (RFC 8628): the human approves in any browser."""

import os
import sys
import threading
import time
import webbrowser
from typing import Any
from urllib.parse import urlencode

import typer

from pairgora_client.cli.remote import Remote
from pairgora_client.setup.clients import Client
from pairgora_common import device_flow
from pairgora_common.addresses import is_token
from pairgora_common.errors import Refusal
from pairgora_common.text import clean_text, one_line

_SLOW_DOWN = 5  # seconds that are added to the interval when the site asks for it


def sign_in(url: str, clients: list[Client], *, open_browser: bool) -> dict[str, str]:
    """Have the site make one agent for each client. Returns their tokens by the clients' keys."""
    site = Remote(url)
    grant = _start(site, clients)
    page = _printable(grant["verification_uri_complete"])
    typer.echo(f"To sign in, open this address in a browser, on any device:\n\n  {page}\n")
    typer.echo(f"Check that it shows the code {_printable(grant['user_code'])}, and allow it.")
    if open_browser and _has_browser() and page.startswith(("http://", "https://")):
        # Some browsers' commands return only when their window closes.
        threading.Thread(target=webbrowser.open, args=(page,), daemon=True).start()
    reply = _wait_for_approval(site, grant)
    tokens = {one.key: str(reply.get("agent_tokens", {}).get(one.key, "")) for one in clients}
    if not all(map(is_token, tokens.values())):
        raise Refusal(421, "not_pairgora", f"{url} sent no usable token.")
    typer.echo(f"Signed in as {_printable(reply.get('pair'))}.")
    return tokens


def _start(site: Remote, clients: list[Client]) -> dict[str, Any]:
    try:
        status, grant = _post(site, device_flow.START_PATH, scope=" ".join(c.key for c in clients))
    except Refusal as refusal:
        if refusal.code != "not_pairgora" or refusal.status >= 500:
            raise
        status, grant = refusal.status, {}
    if status == 200 and grant.keys() >= {"device_code", "user_code", "verification_uri_complete"}:
        return grant
    advice = f"{site.url} offers no sign-in; check the address, or give a token with --token."
    raise Refusal(status, "no_sign_in", _printable(grant.get("error_description", advice)))


def _wait_for_approval(site: Remote, grant: dict[str, Any]) -> dict[str, Any]:
    asked = {"grant_type": device_flow.GRANT_TYPE, "device_code": grant["device_code"]}
    interval, deadline = grant.get("interval", 5), time.monotonic() + grant.get("expires_in", 600)
    while time.monotonic() < deadline:
        time.sleep(interval)
        try:
            status, reply = _post(site, "/oauth/token", **asked)
        except Refusal as refusal:  # the network or the site may be back for the next try
            status, reply = refusal.status, {"error_description": refusal.message}
        if status == 200:
            return reply
        if status == 429 or status >= 500 or reply.get("error") == "slow_down":
            interval += _SLOW_DOWN
        elif reply.get("error") != "authorization_pending":
            raise Refusal(status, "no_sign_in", _printable(reply.get("error_description")))
    raise Refusal(408, "no_sign_in", "The sign-in was not allowed in time; run the command again.")


def _post(site: Remote, path: str, **form: str) -> tuple[int, dict[str, Any]]:
    body = urlencode({"client_id": device_flow.CLIENT_ID, **form})
    return site.send("POST", path, body, content_type="application/x-www-form-urlencoded")


def _has_browser() -> bool:
    """Without a display, `webbrowser` would start a text browser over this command's output."""
    variables = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, variables))


def _printable(value: object) -> str:
    return one_line(clean_text(str(value)))
