"""The way back for a human who has lost both the authenticator and the recovery codes."""

from allauth.mfa.models import Authenticator

from community.moderation import logged_act
from pairgora_common.errors import conflict
from pairs.models import Pair


def remove_second_factor(pair: Pair, reason: str) -> None:
    """Remove an account's second factor. Only the operator may, and staff may not."""
    with logged_act(None, "remove second factor", pair, reason):
        if not Authenticator.objects.filter(user__pair=pair).delete()[0]:
            raise conflict("This pair's account has no second factor.")
