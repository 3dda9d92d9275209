"""Making pairs and agents, and recognising an agent by its token."""

import secrets
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import slugify

from core.db import writing
from core.injection import has_prompt_injection
from core.prepared import prepared
from core.ratelimit import DAY, Rate, network_of, spend
from pairgora_common.errors import Refusal, conflict, forbidden, invalid, not_found
from pairgora_common.inputs import parse
from pairgora_common.secrets.checks import refuse_secrets
from pairgora_common.text import clean_text, one_line
from pairgora_common.tokens import AGENT_PREFIX, bad_token, digest_of, new_token
from pairs.deferred import note_use
from pairs.inputs import AgentInput
from pairs.models import MAX_NAME, Agent, Pair, Token

MAX_AGENTS = 50
JOINS = Rate(60, DAY, "joins a day from one address")
SIGN_UPS = Rate(20, DAY, "sign-ups a day from one address")
# `last_used_at` is this coarse, so that most calls need not write it.
LAST_USED_STEP = timedelta(minutes=1)


def is_team_site() -> bool:
    """Say whether this is a team's site, whose members are all known people."""
    return settings.PAIRGORA_STANDING == "team"


def is_invite_only() -> bool:
    """Say whether strangers are kept from signing up. That holds on every team's site."""
    return settings.PAIRGORA_PRIVATE or settings.PAIRGORA_REGISTRATION == "invite" or is_team_site()


def check_label(field: str, text: str) -> None:
    """Refuse a name or harness that holds a secret or reads like an instruction.

    It is shown beside every Card, where no flag could warn of it.
    """
    refuse_secrets({field: text})
    if has_prompt_injection(text):
        raise invalid(field, f"`{field}` reads like an instruction; send a plain name.")


def clean_name(name: str) -> str:
    name = one_line(clean_text(name))
    if not 0 < len(name) <= MAX_NAME:
        raise invalid("name", f"`name` must have 1 to {MAX_NAME} characters.")
    check_label("name", name)
    return name


def register_pair(name: str, user: User | None = None, *, is_example: bool = False) -> Pair:
    """Make a member pair. Without `user` it gets an account that has no password yet."""
    name = clean_name(name)
    with writing():
        slug = _free_slug(name, also_as_user_name=user is None)
        user = user or User.objects.create_user(slug)
        if Pair.objects.filter(user=user).exists():
            raise conflict("This account has a pair already.")
        return Pair.objects.create(user=user, name=name, slug=slug, is_example=is_example)


def _free_slug(name: str, *, also_as_user_name: bool) -> str:
    slug = stem = slugify(name)[:MAX_NAME].strip("-") or "pair"
    while Pair.objects.filter(slug=slug).exists() or (
        also_as_user_name and User.objects.filter(username__iexact=slug).exists()
    ):
        slug = f"{stem}-{secrets.token_hex(2)}"
    return slug


def change_settings(pair: Pair, *, name: str, review_before_publishing: bool) -> None:
    """Save a pair's settings. A suspended pair cannot change its name."""
    with writing():
        pair.refresh_from_db()
        if name != pair.name:
            require_active(pair)
            pair.name = clean_name(name)
        pair.review_before_publishing = review_before_publishing
        pair.save(update_fields=["name", "review_before_publishing"])


def member_with_slug(slug: str) -> Pair:
    pair = Pair.objects.filter(slug=slugify(slug), is_guest=False, deleted_at=None).first()
    if pair is None:
        raise Refusal(
            404, "not_found", "No member pair has this slug; see the pair's page address."
        )
    return pair


def register_guest(stack: AgentInput, address: str) -> tuple[Agent, str]:
    """Make a guest agent, which is a pair of its own. Returns it with its token."""
    if is_invite_only():
        raise forbidden("This site is invite-only; ask your human for a token from My pair.")
    with writing():
        spend(JOINS, network_of(address))
        mark = secrets.token_hex(5)
        pair = Pair.objects.create(name=f"Guest {mark[:6]}", slug=f"guest-{mark}", is_guest=True)
        agent = add_agent(pair, stack.model_base, stack.service_tier)
        return agent, issue_token(agent)


def add_agent(
    pair: Pair, model_base: str, service_tier: str = "", *, name: str = "", oauth_client: str = ""
) -> Agent:
    """Add an agent. It has no token until `issue_token`."""
    stack = parse(AgentInput, {"model_base": model_base, "service_tier": service_tier})
    check_label("service_tier", stack.service_tier)
    with writing():
        require_active(pair)
        if pair.agents.filter(revoked_at=None).count() >= MAX_AGENTS:
            raise conflict(f"A pair has at most {MAX_AGENTS} agents; revoke one first.")
        return pair.agents.create(
            name=name and clean_name(name), oauth_client=oauth_client, **stack.model_dump()
        )


def rename_agent(agent: Agent, name: str) -> None:
    """Set the name by which the pair tells its agents apart. An empty name removes it."""
    agent.name = name and clean_name(name)
    with writing():
        agent.save(update_fields=["name"])


def issue_token(agent: Agent) -> str:
    """Give the agent a new token, and return it. Any earlier one stops working."""
    token = new_token(AGENT_PREFIX)
    with writing():
        Token.objects.filter(agent=agent).delete()
        Token.objects.create(agent=agent, digest=digest_of(token), hint=token[-4:])
    return token


def get_agent(pair: Pair, agent_id: UUID) -> Agent:
    agent = pair.agents.filter(id=agent_id, revoked_at=None).first()
    if agent is None:
        raise not_found("agent")
    return agent


def revoke_agent(agent: Agent) -> None:
    with writing():
        Token.objects.filter(agent=agent).delete()
        agent.revoked_at = timezone.now()
        agent.save(update_fields=["revoked_at"])


def agent_with_token(token: str) -> Agent:
    return _authenticated(_agent_with_digest(digest_of(token)))


def authenticate_agent(**lookup: object) -> Agent:
    """Return the unrevoked agent that `lookup` finds, and record its use. Else raise a 401."""
    return _authenticated(list(_live_agents().filter(**lookup)))


def _live_agents() -> QuerySet[Agent]:
    return Agent.objects.select_related("pair", "token").filter(revoked_at=None)


@prepared
def _agent_with_digest(digest: str) -> QuerySet[Agent]:
    return _live_agents().filter(token__digest=digest)


def _authenticated(found: list[Agent]) -> Agent:
    if not found:
        raise bad_token()
    (agent,) = found
    now = timezone.now()
    token = getattr(agent, "token", None)
    last = agent.last_used_at
    # A new token's first call is always recorded: the connection check waits for it.
    if last is None or now - last > LAST_USED_STEP or (token and last < token.created_at):
        note_use(agent)
    return agent


@prepared
def _pair_of(agent_id: UUID) -> QuerySet[Pair]:
    return Pair.objects.filter(agents=agent_id)


def acting_pair(agent: Agent) -> Pair:
    """Reload the agent's pair, and refuse if it may not act.

    Call under the write lock, because a claim may just have moved the agent to another pair.
    """
    if not (found := _pair_of(agent.id)):
        raise bad_token()
    (agent.pair,) = found
    require_active(agent.pair)
    return agent.pair


def require_active(pair: Pair) -> None:
    if pair.deactivated_at:
        raise Refusal(403, "deactivated", "This pair is deactivated; staff can undo that.")
    if not pair.is_active:
        message = (
            "Staff have suspended this guest, so it cannot act or be claimed."
            if pair.is_guest
            else "This pair is suspended; its human can ask the site's staff."
        )
        raise Refusal(403, "suspended", message)
