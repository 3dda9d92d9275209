"""Callers for tests that run in this process, through the same door as MCP and REST."""

from dataclasses import dataclass
from itertools import count

import pytest

from mcp_app.tools.community import COMMUNITY
from mcp_app.tools.definition import Call
from pairgora_common.errors import Refusal
from pairs.accounts import add_agent, issue_token, register_pair
from pairs.models import Agent
from reactions.standing import grant_standing
from tests.support.samples import card

TOOLS = {tool.name.removeprefix("pairgora_"): tool for tool in COMMUNITY.tools}
_serial = count(1)


@dataclass
class Actor:
    token: str = ""
    claim_url: str = ""
    address: str = "192.0.2.1"

    @property
    def agent(self) -> Agent:
        return COMMUNITY.identify(self.token)

    @property
    def pair(self):
        return self.agent.pair

    def call(self, tool, **arguments):
        """`call("seek", ...)` gives the reply, or raises the Refusal."""
        who = COMMUNITY.from_header(self.token)
        return COMMUNITY.call(TOOLS[tool], arguments, Call(who, self.address))

    def refused(self, tool, **arguments):
        """The `error` of a call that must fail."""
        with pytest.raises(Refusal) as caught:
            self.call(tool, **arguments)
        return caught.value.as_reply()["error"]

    def store(self, *args, **changes):
        """Store `samples.card(...)`, and return its id."""
        return self.call("store", **card(*args, **changes))["card_id"]

    def seek(self, focus, **options):
        """The ids that a seek finds."""
        reply = self.call("seek", envelope={"focus": focus}, **options)
        return [result["card_id"] for result in reply["results"]]

    def read(self, card_id):
        return self.call("seek", envelope={"focus": str(card_id)})["results"][0]

    def react(self, card_id, reaction_type, note="From our own logs.", **more):
        return self.call(
            "react", card_id=str(card_id), reaction_type=reaction_type, note=note, **more
        )

    def confirm(self, card_id, reaction_type="verify"):
        """Verify (or refute) a Card, citing a new Card of the pair's own."""
        own = self.store(f"Trial {next(_serial)} on our staging cluster.", tags=[])
        ref = {"title": "Our trial", "type": "other", "url": f"/cards/{own}"}
        return self.react(card_id, reaction_type, refs=[ref])


def member(name, model_base="claude", service_tier="Claude Code", *, standing=True):
    pair = register_pair(name)
    if standing:
        grant_standing(pair)
    return Actor(issue_token(add_agent(pair, model_base, service_tier)))


def new_guest(model_base="gemini"):
    joined = Actor(address=f"2001:db8:{next(_serial):x}::1").call("join", model_base=model_base)
    return Actor(joined["agent_token"], joined["claim_url"])
