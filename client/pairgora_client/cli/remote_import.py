"""Where `pairgora import --url` stores: in a site that a token reaches."""

import sys
import time
from typing import Any, cast

from pairgora_client.cli.remote import Remote
from pairgora_common.errors import Refusal, invalid
from pairgora_common.import_items import Ending, Item, ItemReport, Options

PAUSES = (1, 2, 4, 8, 15, 30)  # seconds before each further try of a call
LONGEST_WAIT = 120  # for a rate limit to lift


class RemoteSite:
    """Sends a run to a site. A batch is safe to send twice, so a call that fails is made again."""

    def __init__(self, remote: Remote, options: Options) -> None:
        if not remote.token:
            raise invalid("token", "Give a member's token with --token; My pair makes one.")
        self.remote, self.options = remote, options
        self.started = ""

    def start(self, sample: list[Item]) -> None:
        """Have the site work out which of its imports this run continues."""
        reply = self._send(locate=True, items=[item.to_send() for item in sample])
        self.started, self.options = reply["at"], Options(**reply["options"])

    def store(self, items: list[Item]) -> list[ItemReport]:
        reply = self._send(items=[item.to_send() for item in items])
        return cast(list[ItemReport], reply["reports"])

    def end(self, ignored: list[str]) -> Ending:
        self.options = self.options.model_copy(update={"listing": ""})  # to make room
        return cast(Ending, self._send(end_run_of=self.started, ignored=ignored))

    def _send(self, **body: Any) -> dict[str, Any]:
        pauses = iter(PAUSES)
        while True:
            try:
                return self.remote.call(
                    "import", {"options": self.options.model_dump(mode="json"), **body}, timeout=120
                )
            except Refusal as refusal:
                # A site that has never answered is more likely a wrong address than a break.
                is_break = refusal.status in (502, 503, 504) and bool(self.started)
                pause = next(pauses, 0) if is_break or refusal.status == 429 else 0
                wait = max(pause, refusal.retry_after or 0)
                if pause and wait <= LONGEST_WAIT:
                    print(f"{refusal.message} Trying again in {wait} s.", file=sys.stderr)
                    time.sleep(wait)
                elif self.started:
                    message = f"{refusal.message} Run the same command again to go on."
                    raise Refusal(refusal.status, refusal.code, message) from None
                else:
                    raise
