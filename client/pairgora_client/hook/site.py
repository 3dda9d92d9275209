"""Asking the site, and leaving it alone for a while after it has failed to answer."""

import json
import os
import time
from pathlib import Path

from pairgora_client.hook.state import Memory
from pairgora_client.setup.connections import Connection, saved_connections
from pairgora_common.addresses import URL_VARIABLE, site_address

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pairgora_client.network import Response

PLUGIN_SITE_FILE = "hook.json"  # beside a plugin's hook; it holds the site's `url`
FIRST_PAUSE, LONGEST_PAUSE = 30, 15 * 60  # seconds; it doubles with each failure in a row
_MAX_REPLY = 4_000_000  # bytes


def hook_connection(client: str, folder: Path) -> Connection:
    """The connection of the hook in that folder. Raises `ValueError` if it has no site."""
    saved = saved_connections()
    if (folder / PLUGIN_SITE_FILE).exists():
        url = site_address(json.loads((folder / PLUGIN_SITE_FILE).read_bytes())["url"])
        candidates = [saved.get(client), *reversed(saved.values())]
        return next((one for one in candidates if one and one.url == url), Connection(url))
    if client in saved:
        return saved[client]
    if url := os.environ.get(URL_VARIABLE, ""):
        return Connection(site_address(url))
    raise ValueError("No site is saved for it on this machine; run `pairgora connect` again.")


class Site:
    def __init__(self, url: str, token: str) -> None:
        self.url, self.token = url, token
        self.failure = ""  # why the last request got no reply
        self._pauses = Memory(f"{url} {token}")

    def ask(self, route: str, arguments: object, deadline: float) -> "dict[str, Any] | None":
        """POST to a route below /api/v1. None if no reply came by `deadline`, a monotonic time."""
        body = self._exchange(route, json.dumps(arguments).encode(), deadline, _MAX_REPLY)
        if body is None:
            return None
        try:
            reply = {**json.loads(body)}
        except (ValueError, TypeError):
            self._pause(f"{self.url} does not answer as a Pairgora site does.")
            return None
        self.end_pause()
        return reply

    def fetch(self, route: str, deadline: float, limit: int = _MAX_REPLY) -> bytes | None:
        """GET up to `limit` bytes from a route below /api/v1, as `ask` would."""
        body = self._exchange(route, None, deadline, limit)
        if body is not None:
            self.end_pause()
        return body

    def paused_for(self) -> float:
        """The seconds left of a pause. One that is too long, as after a clock change, is over."""
        left = [int(end) - time.time() for end in self._pauses.marks()]
        return max([0, *(seconds for seconds in left if seconds <= LONGEST_PAUSE)])

    def end_pause(self) -> None:
        self._pauses.forget()

    def _pause(self, failure: str, at_least: int = 0) -> None:
        self.failure = failure
        seconds = min(max(FIRST_PAUSE << len(self._pauses.marks()), at_least), LONGEST_PAUSE)
        self._pauses.mark(str(int(time.time() + seconds)))

    def _exchange(
        self, route: str, body: bytes | None, deadline: float, limit: int
    ) -> bytes | None:
        if self.paused_for():
            return None
        response = self._response(route, body, deadline, limit)
        if isinstance(response, str):
            self._pause(response)
        elif response.status not in (200, 204):
            wait = response.headers.get("Retry-After", "")
            self._pause(_refusal_in(response), int(wait) if wait.isdecimal() else 0)
        else:
            return response.body
        return None

    def _response(
        self, route: str, body: bytes | None, deadline: float, limit: int
    ) -> "Response | str":
        """The site's response, or a sentence on why there is none."""
        import threading

        from pairgora_client.network import Unreachable, request

        outcomes: list[Response | str] = [f"{self.url} did not answer in time."]

        def send() -> None:
            method, url = "GET" if body is None else "POST", f"{self.url}/api/v1/{route}"
            try:
                outcomes.append(request(method, url, body=body, token=self.token, limit=limit))
            except Unreachable as error:
                outcomes.append(str(error))

        # In a thread, because no socket's time-out bounds a name look-up or a trickling reply.
        sending = threading.Thread(target=send, daemon=True)
        sending.start()
        sending.join(deadline - time.monotonic())
        return outcomes[-1]


def _refusal_in(response: "Response") -> str:
    try:
        return str(json.loads(response.body)["error"]["message"])
    except (ValueError, TypeError, KeyError):
        return f"The site answers with HTTP {response.status}."
