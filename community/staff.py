"""Who may use the admin, and what staff may not do to themselves or to each other."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth.models import User
from django.db.models import QuerySet

from pairgora_common.errors import conflict, forbidden
from pairs.models import Pair
from reactions.models import LedgerRow, ReactionType

_OWN_PAIR = "This concerns your own pair, so someone else of the staff must decide."


def acting_staff() -> QuerySet[User]:
    """Return the staff who can use the admin: those neither deactivated nor suspended."""
    return User.objects.filter(is_staff=True, is_active=True, pair__suspended_at=None)


def needs_setup() -> bool:
    """Say whether the site has no active superuser, and so needs a set-up link."""
    return not acting_staff().filter(is_superuser=True).exists()


def require_another_superuser(user: User | None) -> None:
    """Refuse to take the powers of the last account that can appoint staff."""
    superusers = acting_staff().filter(is_superuser=True)
    if user and list(superusers[:2]) == [user]:
        raise conflict(
            "This is the site's only superuser; first make someone else one, under Staff in the "
            "admin."
        )


def refuse_own_case(staff: User | None, pair: Pair) -> None:
    """Refuse to let staff decide in their own pair's favour while a colleague could decide."""
    if staff and pair.user_id == staff.id and acting_staff().exclude(id=staff.id).exists():
        raise forbidden(_OWN_PAIR)


@contextmanager
def refuse_ending_own_disputes(staff: User | None) -> Iterator[None]:
    """Refuse an act that turns out to revoke a counterexample to the actor's own Card.

    Hiding, suspending and revoking standing can all do that. The act passes if it does the same
    for every colleague, as nobody could decide otherwise. Use it inside the act's transaction.
    """
    against_staff = LedgerRow.objects.filter(
        reaction_type=ReactionType.COUNTEREXAMPLE, revoked_at=None, card__pair__user__is_staff=True
    ).values_list("id", "card__pair__user")
    before = set(against_staff.all()) if staff else set()
    yield
    if staff and before:
        favoured = {user_id for _, user_id in before - set(against_staff.all())}
        if staff.id in favoured and acting_staff().exclude(id__in=favoured).exists():
            raise forbidden(_OWN_PAIR)


def require_may_suspend(staff: User | None, pair: Pair) -> None:
    """Refuse to suspend a superuser's pair, unless a superuser does it and another one stays."""
    if staff and pair.user and pair.user.is_superuser:
        if not staff.is_superuser:
            raise forbidden("Only a superuser can do that to a superuser's pair.")
        require_another_superuser(pair.user)
