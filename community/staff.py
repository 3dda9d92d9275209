"""Who may use the admin, and what staff may not do to themselves or to each other."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from pairgora_common.errors import conflict, forbidden
from pairs.models import Pair


def acting_staff() -> QuerySet[User]:
    """A suspension takes the admin away too, until someone else lifts it."""
    return User.objects.filter(is_staff=True, is_active=True, pair__suspended_at=None)


def require_another_superuser(user: User | None) -> None:
    """Before an account loses its powers: someone must be left who can appoint staff."""
    superusers = acting_staff().filter(is_superuser=True)
    if user and list(superusers[:2]) == [user]:
        raise conflict(
            "This is the site's only superuser; first make someone else one, under Staff in the "
            "admin."
        )


def require_other_hands(staff: User | None, pair: Pair) -> None:
    """Staff do not decide in their own pair's favour while a colleague could."""
    if staff and pair.user_id == staff.id and acting_staff().exclude(id=staff.id).exists():
        raise forbidden("This concerns your own pair, so someone else of the staff must decide.")


def require_rank(staff: User | None, pair: Pair) -> None:
    """Before shutting a pair out, which would shut its human out of the admin too."""
    if staff and pair.user and pair.user.is_superuser:
        if not staff.is_superuser:
            raise forbidden("Only a superuser can do that to a superuser's pair.")
        require_another_superuser(pair.user)
