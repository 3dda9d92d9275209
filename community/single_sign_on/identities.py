"""Whose account an identity from the single sign-on provider opens.

A tie is the row that links an identity to an account. It also remembers the address that the
provider last gave.
"""

import logging
from contextlib import suppress

from allauth.account.adapter import get_adapter
from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils.crypto import salted_hmac

from community.models import Sanction
from community.moderation import logged_act
from community.single_sign_on.admission import Identity, require_admitted
from core.db import writing
from core.outbox import forget_mail_to
from pairgora_common.errors import Refusal, conflict
from pairgora_common.tokens import digest_of
from pairs.accounts import clean_name, register_pair
from pairs.models import MAX_NAME, Pair
from reactions.circles import is_barred
from reactions.standing import revoke_standing

logger = logging.getLogger(__name__)

PROVIDER = "sso"


def account_for(identity: Identity) -> User:
    """Return the account tied to the identity, else the one with its address, else a new one.

    A new one needs no invitation, and counts against no network address.
    """
    require_admitted(identity)
    with writing():
        tie = _ties().filter(uid=_uid_of(identity)).first()
        if tie is None:
            tie = _tie(_owner_of(identity.verified_email) or _new_account(identity), identity)
        user: User = tie.user
        if not user.is_active:
            raise Refusal(403, "deactivated", "This account is deactivated; staff can undo that.")
        _follow_address(tie, identity)
        return user


def connect_identity(user: User, identity: Identity) -> None:
    """Tie the account of a human who is signed in to the identity."""
    require_admitted(identity)
    with writing():
        tie = _ties().filter(uid=_uid_of(identity)).first()
        if tie is None:
            _tie(user, identity)
        elif tie.user != user:
            raise conflict("That identity opens another account here; delete that account first.")


def untie(pair: Pair, reason: str) -> None:
    """Remove an account's tie. This is the operator's act, for an address with a new identity.

    An active account keeps its address, which ties it anew. A leaver's gives it up to a newcomer.
    """
    with logged_act(None, "untie single sign-on", pair, reason):
        removed = SocialAccount.objects.filter(user__pair=pair).delete()[0]
        if pair.deactivated_at:
            removed += EmailAddress.objects.filter(user__pair=pair).delete()[0]
            removed += User.objects.filter(pair=pair).exclude(email="").update(email="")
        if not removed:
            raise conflict("This pair's account is tied to no identity.")


def has_identity(user: User) -> bool:
    return _ties().filter(user=user).exists()


def remember_sanctions(pair: Pair) -> None:
    """Before an account is deleted, note a suspension or revoked standing against its identity."""
    suspended, barred = bool(pair.suspended_at), is_barred(pair.id)
    if suspended or barred:
        uids = SocialAccount.objects.filter(user__pair=pair).values_list("uid", flat=True)
        confirmed = EmailAddress.objects.filter(user__pair=pair, verified=True)
        Sanction.objects.bulk_create(
            Sanction(pair=pair, digest=_keyed(name), suspended=suspended, barred=barred)
            for name in [*uids, *confirmed.values_list("email", flat=True)]
        )


def _keyed(name: str) -> str:
    return salted_hmac("sanction", name.lower(), algorithm="sha256").hexdigest()


def _issuer_prefix() -> str:
    """Start each uid with its issuer, as another provider may reuse a subject for someone else."""
    return f"{digest_of(settings.PAIRGORA_OIDC_ISSUER.rstrip('/'))[:16]}:"


def _uid_of(identity: Identity) -> str:
    return f"{_issuer_prefix()}{digest_of(identity.subject)}"


def _ties() -> QuerySet[SocialAccount]:
    ties: QuerySet[SocialAccount] = SocialAccount.objects.filter(
        provider=PROVIDER, uid__startswith=_issuer_prefix()
    )
    return ties


def _tie(user: User, identity: Identity) -> SocialAccount:
    # A provider may hand a leaver's address to a newcomer, who must not inherit the account.
    if has_identity(user):
        raise conflict(
            "The account is tied to another identity already; the operator can untie it."
        )
    return SocialAccount.objects.create(
        user=user, provider=PROVIDER, uid=_uid_of(identity), extra_data={"email": identity.email}
    )


def _owner_of(email: str) -> User | None:
    """Find the account that has confirmed this address. Anyone can type an unconfirmed one."""
    if not email:
        return None
    # A leaver's address counts even if unconfirmed, so that they cannot start again as new.
    has_it = Q(user__email__iexact=email) | Q(user__emailaddress__email__iexact=email)
    if leaver := Pair.objects.filter(has_it, user__is_active=False).first():
        logger.warning(
            "Single sign-on refused a new identity with a leaver's address. If it is a "
            "newcomer's, run: pairgora pair untie %s",
            leaver.slug,
        )
        message = (
            "Your address belongs to the deactivated account of someone who left. If you are new "
            "here, ask the site's operator to free the address with `pairgora pair untie`."
        )
        raise Refusal(403, "deactivated", message)
    return User.objects.filter(
        emailaddress__email__iexact=email, emailaddress__verified=True
    ).first()


def _new_account(identity: Identity) -> User:
    known_as = [_uid_of(identity), identity.verified_email]
    sanctions = Sanction.objects.filter(digest__in=map(_keyed, known_as))
    if sanction := sanctions.filter(suspended=True).select_related("pair").first():
        message = (
            "Your earlier account was suspended, and deleting it did not end that. The site's "
            f"staff can reinstate it; they know it as {sanction.pair.slug}."
        )
        raise Refusal(403, "suspended", message)
    wishes = [identity.username, identity.verified_email, identity.name, "member"]
    user = User.objects.create_user(get_adapter().generate_unique_username(wishes))
    name = user.username[:MAX_NAME]
    with suppress(Refusal):
        name = clean_name(identity.name)
    pair = register_pair(name, user)
    if sanctions.filter(barred=True).exists():
        revoke_standing(pair)
    sanctions.delete()
    return user


def _follow_address(tie: SocialAccount, identity: Identity) -> None:
    """Keep the account's address in step with the provider's, unless its human chose another."""
    user, email = tie.user, identity.email
    if "@" not in email:
        return
    addresses = EmailAddress.objects.filter(user=user)
    former = tie.extra_data.get("email", _likely_former_address(user, email))
    if former != email and addresses.filter(email__iexact=former).delete()[0]:
        forget_mail_to(former)
    tie.extra_data = {"email": email}
    tie.save()
    is_taken = EmailAddress.objects.filter(email__iexact=email, verified=True).exists()
    if not (is_taken or addresses.filter(verified=True).exists()):
        if identity.verified_email:
            addresses.delete()
        if not addresses.exists():
            addresses.create(user=user, email=email, verified=not identity.doubt, primary=True)
    user.email = addresses.order_by("-primary").values_list("email", flat=True).first() or ""
    user.save(update_fields=["email"])


def _likely_former_address(user: User, email: str) -> str:
    """Guess the address that the provider gave before, which release 0.2.0 did not record."""
    domains = {email.rpartition("@")[2], *settings.PAIRGORA_OIDC_DOMAINS}
    is_at_work = user.email.lower().rpartition("@")[2] in domains
    return user.email.lower() if is_at_work or not user.has_usable_password() else ""
