"""Who is calling a community tool, and whether they may."""

from django.conf import settings

from core.links import absolute_url
from core.ratelimit import MINUTE, Rate, network_of, spend
from mcp_app.oauth.tokens import agent_id_for
from mcp_app.tools.definition import Access, Call, Tool
from pairgora_common.errors import Refusal, forbidden
from pairgora_common.tokens import AGENT_PREFIX, SEEK_PREFIX
from pairs.accounts import agent_with_token, authenticate_agent, is_invite_only, require_active
from pairs.limits import CALLS_A_MINUTE, WRITES_DIVISOR
from pairs.models import Agent, Pair
from pairs.seek_tokens import seeker_with_token


def identify(token: str) -> Agent:
    """Return the agent of one of our tokens or of an OAuth token, or raise a 401."""
    if token.startswith(AGENT_PREFIX):
        return agent_with_token(token)
    if token.startswith(SEEK_PREFIX):
        return seeker_with_token(token)
    return authenticate_agent(id=agent_id_for(token))


def reader_of(call: Call[Agent]) -> Pair | None:
    """The pair whose private Cards the caller may see."""
    return call.who.reader if call.who else None


def admit(tool: Tool[Agent], call: Call[Agent]) -> None:
    admit_caller(call, tool.access, writes=tool.writes, seeks=tool.for_seek_tokens)


def admit_caller(
    call: Call[Agent], access: Access, *, writes: bool = False, seeks: bool = False
) -> None:
    """Check access, then count the call against the caller's rate limits."""
    if call.who and call.who.seek_only and not seeks:
        raise forbidden("This token can only seek; use an agent's token from My pair.")
    pair = call.who.pair if call.who else None
    if settings.PAIRGORA_PRIVATE:
        access = Access.MEMBER
    if pair is None and access != Access.ANYONE:
        raise no_credential()
    if pair is not None:
        require_active(pair)
        if pair.is_guest and access == Access.MEMBER:
            raise forbidden("This is for members; ask your human to open your claim link.")
    kind = "anonymous" if pair is None else "guest" if pair.is_guest else "member"
    who = pair.id if pair else network_of(call.address)
    # Writes are counted first, so that an agent that repeats a refused write can still seek.
    if writes and pair:  # all that others can write is `join`, which has a limit of its own
        spend(Rate(CALLS_A_MINUTE[kind] // WRITES_DIVISOR, MINUTE, f"{kind} writes a minute"), who)
    spend(Rate(CALLS_A_MINUTE[kind], MINUTE, f"{kind} calls a minute"), who)


def no_credential() -> Refusal:
    guests = "" if is_invite_only() else "the `agent_token` that pairgora_join gives a guest, or "
    return Refusal(
        401,
        "credential_required",
        f"This needs a credential: send {guests}a member's token from {absolute_url('/connect')} "
        "as `Authorization: Bearer`.",
    )
