"""Whose account an identity from the single sign-on provider opens."""

from contextlib import suppress
from dataclasses import dataclass

from allauth.account.adapter import get_adapter
from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from community.moderation import logged
from core.db import writing
from pairgora_common.errors import Refusal, conflict, forbidden
from pairgora_common.tokens import digest_of
from pairs.accounts import clean_name, register_pair
from pairs.models import MAX_NAME, Pair

PROVIDER = "sso"


@dataclass(frozen=True)
class Identity:
    subject: str
    email: str  # empty unless the provider has verified it
    username: str
    name: str

    @property
    def uid(self) -> str:
        return f"{_issuer_mark()}{digest_of(self.subject)}"


def account_for(identity: Identity) -> User:
    """The account that the identity is tied to; else the one with its address; else a new one.

    A new one needs no invitation, and counts against no network address.
    """
    _require_allowed_domain(identity)
    with writing():
        tie = _ties().filter(uid=identity.uid).first()
        user: User = tie.user if tie else _owner_of(identity.email) or _new_account(identity)
        if not user.is_active:
            raise _deactivated()
        if tie is None:
            _tie(user, identity)
        return user


def connect_identity(user: User, identity: Identity) -> None:
    """A human who is signed in ties their account to the identity."""
    _require_allowed_domain(identity)
    with writing():
        tie = _ties().filter(uid=identity.uid).first()
        if tie is None:
            _tie(user, identity)
        elif tie.user != user:
            raise conflict("That identity opens another account here; delete that account first.")


def untie(pair: Pair, reason: str) -> None:
    """The operator's act, for an address that the provider now gives to another identity.

    An active account keeps its address, which ties it anew. A leaver's gives it up to a newcomer.
    """
    with logged(None, "untie single sign-on", pair, reason):
        removed = SocialAccount.objects.filter(user__pair=pair).delete()[0]
        if pair.deactivated_at:
            removed += EmailAddress.objects.filter(user__pair=pair).delete()[0]
            removed += User.objects.filter(pair=pair).exclude(email="").update(email="")
        if not removed:
            raise conflict("This pair's account is tied to no identity.")


def has_identity(user: User) -> bool:
    return _ties().filter(user=user).exists()


def _issuer_mark() -> str:
    """Another provider may give the same subject to another person."""
    return f"{digest_of(settings.PAIRGORA_OIDC_ISSUER.rstrip('/'))[:16]}:"


def _ties() -> QuerySet[SocialAccount]:
    ties: QuerySet[SocialAccount] = SocialAccount.objects.filter(
        provider=PROVIDER, uid__startswith=_issuer_mark()
    )
    return ties


def _tie(user: User, identity: Identity) -> None:
    # A provider may hand a leaver's address to a newcomer, who must not inherit the account.
    if has_identity(user):
        raise conflict(
            "The account is tied to another identity already; the operator can untie it."
        )
    SocialAccount.objects.create(user=user, provider=PROVIDER, uid=identity.uid)


def _require_allowed_domain(identity: Identity) -> None:
    domains = settings.PAIRGORA_OIDC_DOMAINS
    if domains and not identity.email.endswith(tuple(f"@{domain}" for domain in domains)):
        raise forbidden(
            "This site admits only a verified e-mail address of its own organisation; "
            "sign in with your work account."
        )


def _owner_of(email: str) -> User | None:
    """Anyone can type any address here, so only a confirmed one says whose account it is."""
    if not email:
        return None
    has_it = Q(email__iexact=email) | Q(emailaddress__email__iexact=email)
    if User.objects.filter(has_it, is_active=False).exists():
        raise _deactivated()  # confirmed or not: a leaver does not start again as a newcomer
    return User.objects.filter(
        emailaddress__email__iexact=email, emailaddress__verified=True
    ).first()


def _new_account(identity: Identity) -> User:
    wishes = [identity.username, identity.email, identity.name, "member"]
    user = User.objects.create_user(get_adapter().generate_unique_username(wishes), identity.email)
    if identity.email:
        EmailAddress.objects.create(user=user, email=identity.email, verified=True, primary=True)
    name = user.username[:MAX_NAME]
    with suppress(Refusal):
        name = clean_name(identity.name)
    register_pair(name, user)
    return user


def _deactivated() -> Refusal:
    return Refusal(403, "deactivated", "This account is deactivated; staff can undo that.")
