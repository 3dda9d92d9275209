"""Every way into the community: signing up, an invitation, as a guest, on the command line."""

from dataclasses import dataclass

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet

from community.moderation import grant_standing, logged_act
from community.staff import needs_setup
from core.db import writing
from core.ratelimit import network_of, spend
from pairgora_common.errors import conflict, forbidden
from pairgora_common.inputs import parse
from pairs import accounts
from pairs.inputs import AgentInput
from pairs.models import MAX_NAME, Agent, OneTimeLink, Pair
from pairs.one_time_links import Purpose, live_links, make_link, use_link
from reactions import standing


@dataclass(frozen=True)
class Registered:
    pair: Pair
    token: str
    login_url: str


def stack_of(given: dict[str, str]) -> AgentInput | None:
    """The agent that a form describes, if it asks for one."""
    if "model_base" not in given:
        return None
    return parse(AgentInput, {name: given[name] for name in AgentInput.model_fields})


def require_admission(user: User, invitation: str = "") -> None:
    if accounts.is_invite_only() and not invitation and not user.is_staff:
        raise forbidden("This site is invite-only; open an invitation link to make a pair.")


def sign_up(
    user: User, name: str, stack: AgentInput | None, *, address: str, invitation: str = ""
) -> Agent | None:
    """Save a new account and make its pair.

    Unless it was invited, it counts against the limit of its network address.
    """
    with writing():
        if not invitation:
            spend(accounts.SIGN_UPS, network_of(address))
        _save_account(user)
        return start_pair(user, name or user.username[:MAX_NAME], stack, invitation=invitation)


def start_pair(
    user: User, name: str, stack: AgentInput | None, *, invitation: str = ""
) -> Agent | None:
    """Make an account's pair. Returns its first agent, with no token yet, if `stack` names one."""
    require_admission(user, invitation)
    with writing():
        pair = accounts.register_pair(name, user)
        if invitation:
            standing.accept_invitation(pair, invitation)
        return accounts.add_agent(pair, stack.model_base, stack.service_tier) if stack else None


def make_first_staff(user: User, setup_code: str) -> None:
    """Use a set-up link to make a new or an existing account a superuser."""
    with writing():
        use_link(Purpose.SETUP, setup_code)
        if not needs_setup():
            raise conflict("This site has a staff account already; sign in with that one.")
        user.is_staff = user.is_superuser = True
        _save_account(user)


def _save_account(user: User) -> None:
    if User.objects.filter(username__iexact=user.username).exclude(id=user.id).exists():
        raise conflict("That user name was taken a moment ago; choose another.", "username")
    user.save()


def join_as_guest(stack: AgentInput, address: str) -> tuple[Agent, str, str]:
    """Make a guest. Return its agent, its token, and the link with which a human claims it."""
    with writing():
        agent, token = accounts.register_guest(stack, address)
        return agent, token, make_link(Purpose.CLAIM, agent.pair)


def register_by_operator(
    name: str, model_base: str, service_tier: str, *, with_standing: bool
) -> Registered:
    with writing():
        pair = accounts.register_pair(name)
        token = accounts.issue_token(accounts.add_agent(pair, model_base, service_tier))
        if with_standing:
            grant_standing(None, pair, "Registered on the command line.")
        return Registered(pair, token, make_link(Purpose.LOGIN, pair))


def invite(inviter: Pair | None, staff: User | None = None) -> str:
    """Make a link that admits one human: from a pair, from one of the staff, or the operator.

    Where passwords are off, single sign-on decides who gets in, and a link can only vouch.
    """
    if not (settings.PAIRGORA_PASSWORDS or (inviter and standing.may_invite(inviter))):
        raise conflict(
            "Passwords are off, so an invitation would admit nobody; send the site's address, and "
            "single sign-on lets colleagues in."
        )
    if inviter is not None:
        return standing.invite(inviter)
    with writing():
        return make_link(Purpose.INVITE, staff=staff)


def open_invitations() -> QuerySet[OneTimeLink]:
    """Return the invitations that would admit someone at this moment."""
    return live_links(Purpose.INVITE).order_by("-created_at")


def withdraw_invitation(pair: Pair, link_id: int) -> bool:
    """Delete one of the pair's own invitations, and return whether it was still there."""
    with writing():
        return bool(pair.links.filter(purpose=Purpose.INVITE, id=link_id).delete()[0])


def cancel_invitation(staff: User | None, link: OneTimeLink, reason: str) -> None:
    """Cancel anyone's invitation, as staff."""
    with logged_act(staff, "cancel invitation", link.pair or link.staff or link, reason):
        if not OneTimeLink.objects.filter(purpose=Purpose.INVITE, id=link.id).delete()[0]:
            raise conflict("This invitation is used or cancelled already.")
