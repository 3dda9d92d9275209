"""Asking the site, and leaving it alone for a while after it failed to answer."""

import json
import os
import threading
import time

from pairgora_client.hook.state import Memory
from pairgora_common.addresses import TOKEN_VARIABLE, URL_VARIABLE, site_address

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SETTINGS_FILE = "hook.json"  # beside the hook: `url`, and `token` or `token_variable`
FIRST_PAUSE, LONGEST_PAUSE = 30, 15 * 60  # seconds; it doubles with each failure in a row
_MAX_REPLY = 10_000


class Site:
    def __init__(self, folder: str) -> None:
        """The site of the hook that is in that folder."""
        try:
            with open(os.path.join(folder, SETTINGS_FILE), "rb") as file:  # noqa: PTH118, PTH123
                settings = json.load(file)
        except FileNotFoundError:
            settings = {"url": os.environ.get(URL_VARIABLE, "")}
        self.url = site_address(settings["url"])
        # The usual variable is not read if the environment says that it is another site's.
        is_ours = f"{os.environ.get(URL_VARIABLE) or self.url}/".startswith(f"{self.url}/")
        self.variable = settings.get("token_variable") or (TOKEN_VARIABLE if is_ours else "")
        self.token: str = settings.get("token") or os.environ.get(self.variable, "").strip()
        self._pauses = Memory(f"{self.url} {self.token}")

    def paused_for(self) -> float:
        """Seconds. An end that no pause could have, after the clock was set back, is ignored."""
        left = [int(end) - time.time() for end in self._pauses.marks()]
        return max([0, *(seconds for seconds in left if seconds <= LONGEST_PAUSE)])

    def ask(self, route: str, arguments: object, deadline: float) -> "dict[str, Any] | None":
        """The reply, or None if there is none by `deadline`, a `time.monotonic()`."""
        if self.paused_for():
            return None
        answers: list[Any] = []
        # In a thread, because no socket's time-out bounds a name look-up or a trickling reply.
        asking = threading.Thread(target=self._post, args=(route, arguments, answers), daemon=True)
        asking.start()
        asking.join(deadline - time.monotonic())
        answer = answers[0] if answers else None
        if isinstance(answer, dict):
            self._pauses.forget()
            return answer
        pause = max(FIRST_PAUSE << len(self._pauses.marks()), answer if type(answer) is int else 0)
        self._pauses.mark(str(int(time.time() + min(pause, LONGEST_PAUSE))))
        return None

    def _post(self, route: str, arguments: object, answers: "list[Any]") -> None:
        """Add the reply to `answers`, or the seconds that the site asks to wait."""
        from urllib import request

        # With no handler for redirects, which would take the token and the lines elsewhere.
        opener = request.OpenerDirector()
        opener.add_handler(request.ProxyHandler())
        is_tls = self.url.startswith("https:")
        opener.add_handler(request.HTTPSHandler() if is_tls else request.HTTPHandler())
        headers = {"Content-Type": "application/json", "User-Agent": "pairgora-hook"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        asked = request.Request(
            f"{self.url}/api/v1/{route}", json.dumps(arguments).encode(), headers
        )
        try:
            with opener.open(asked) as reply:
                if reply.status == 200:
                    answers.append(json.loads(reply.read(_MAX_REPLY)))
                else:
                    answers.append(int(reply.headers.get("Retry-After", 0)))
        except Exception:  # whatever it is, the caller pauses
            return
