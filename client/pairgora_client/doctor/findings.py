"""What a check finds, and the check that all others build on: whether the site answers."""

from collections.abc import Iterator
from typing import Literal

from pairgora_client.cli.remote import Remote
from pairgora_common.errors import Refusal

Finding = tuple[Literal["ok", "note", "wrong"], str]

CALLERS = {
    "anonymous": "with no token: it can seek, and join as a guest where the site takes guests",
    "guest": "as a guest",
    "member": "as a member",
    "seek_only": "with a seek-only token",
}


def reach(site: Remote, who: str) -> Finding:
    """Whether the site answers, and whom it takes the caller for."""
    try:
        caller = site.call("caller", method="GET", timeout=10).get("caller", "")
    except Refusal as refusal:
        return "wrong", f"{who} does not get through. {refusal.message}"
    if caller not in CALLERS:
        return "wrong", f"{site.url} does not answer as a Pairgora site does."
    return "ok", f"{who} reaches {site.url} {CALLERS[caller]}."


def reach_without_token(url: str) -> Iterator[Finding]:
    """A finding if the site does not answer. One that asks for a token has answered."""
    try:
        Remote(url).call("caller", method="GET", timeout=10)
    except Refusal as refusal:
        if refusal.status != 401:
            yield "wrong", refusal.message
