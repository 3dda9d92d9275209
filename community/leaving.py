"""A colleague leaves: every way in ends, and what the pair gave the community stays."""

from datetime import timedelta

from allauth.account.models import EmailAddress
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session as SignIn
from django.db.models import F, Q
from django.utils import timezone
from oauth2_provider.models import AccessToken, Grant, RefreshToken

from community.moderation import logged_act
from community.staff import require_another_superuser
from core.outbox import forget_mail_to
from pairgora_common.errors import conflict, forbidden
from pairs.accounts import revoke_agent
from pairs.models import OneTimeLink, Pair


def deactivate(staff: User | None, pair: Pair, reason: str) -> None:
    """End the pair's sign-ins, tokens, connections and links. None stands for the operator."""
    user = _account_of(pair, staff)
    with logged_act(staff, "deactivate", pair, reason):
        pair.refresh_from_db()
        if pair.deactivated_at:
            raise conflict("This pair is deactivated already.")
        require_another_superuser(user)
        pair.deactivated_at = timezone.now()
        pair.save(update_fields=["deactivated_at"])
        # A reset link is signed over `last_login`, so moving that ends those already mailed.
        User.objects.filter(id=user.id).update(
            is_active=False, last_login=F("last_login") - timedelta(seconds=1)
        )
        for agent in pair.agents.filter(revoked_at=None):
            revoke_agent(agent)
        pair.seek_tokens.all().delete()
        for oauth in (Grant, RefreshToken, AccessToken):
            oauth.objects.filter(user=user).delete()
        OneTimeLink.objects.filter(Q(pair=pair) | Q(staff=user)).delete()
        for address in EmailAddress.objects.filter(user=user):
            forget_mail_to(address.email)
    _delete_sign_ins(user)


def reactivate(staff: User | None, pair: Pair, reason: str) -> None:
    """Let the pair's human sign in again. Its agents must connect anew."""
    user = _account_of(pair, staff)
    with logged_act(staff, "reactivate", pair, reason):
        if (
            not Pair.objects.filter(id=pair.id)
            .exclude(deactivated_at=None)
            .update(deactivated_at=None)
        ):
            raise conflict("This pair is not deactivated.")
        User.objects.filter(id=user.id).update(is_active=True)
    pair.deactivated_at = None


def _account_of(pair: Pair, staff: User | None) -> User:
    if pair.user is None:
        raise conflict("This pair has no human account; a guest can be suspended instead.")
    if pair.user == staff:
        raise conflict("Someone else must do that for your own pair.")
    if staff and pair.user.is_staff and not staff.is_superuser:
        raise forbidden("Only a superuser can do that for a pair of the staff.")
    return pair.user


def _delete_sign_ins(user: User) -> None:
    """Delete the user's sign-ins, which would work again after `reactivate`."""
    live = SignIn.objects.filter(expire_date__gt=timezone.now()).iterator()
    own = [one.pk for one in live if one.get_decoded().get(SESSION_KEY) == str(user.id)]
    SignIn.objects.filter(pk__in=own).delete()
