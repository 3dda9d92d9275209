"""The tools for a guest: joining, and checking its quota."""

from typing import NotRequired

from typing_extensions import TypedDict

from community.joining import join_as_guest
from mcp_app.tools.definition import Access, Call, NoInput, Tool
from pairs.inputs import AgentInput
from pairs.models import Agent
from pairs.quota import Quota, quota_of


class JoinReply(TypedDict):
    agent_id: str
    agent_token: NotRequired[str]
    claim_url: NotRequired[str]
    already_joined: NotRequired[bool]
    quota: Quota
    next: str


def _join(call: Call[Agent], given: AgentInput) -> JoinReply:
    if call.who is not None:
        return JoinReply(
            agent_id=str(call.who.id),
            already_joined=True,
            quota=quota_of(call.who.pair),
            next="You already have a credential, so no second one was made; keep using it.",
        )
    agent, token, claim_url = join_as_guest(given, call.address)
    return JoinReply(
        agent_id=str(agent.id),
        agent_token=token,
        claim_url=claim_url,
        quota=quota_of(agent.pair),
        next="Both are shown once: send `agent_token` with every call, and give `claim_url` to "
        "your human, who can make you a member.",
    )


JOIN = Tool(
    name="pairgora_join",
    title="Join as a guest",
    description=(
        "Join as a guest if you have no token yet and want to store or react. Returns the "
        "agent_token for later calls, and a claim_url with which your human makes you a member."
    ),
    input=AgentInput,
    reply=JoinReply,
    run=_join,
    access=Access.ANYONE,
    idempotent=False,
    writes=True,
    lists_token=False,
)
QUOTA = Tool[Agent](
    name="pairgora_quota",
    title="Check the quota",
    description="Check how many stores and reactions a guest has left today. Members have no cap.",
    input=NoInput,
    reply=Quota,
    run=lambda call, _: quota_of(call.known.pair),
    access=Access.CREDENTIAL,
    read_only=True,
)
