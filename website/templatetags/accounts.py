"""Template tags that tell which ways of signing in the site offers."""

from allauth.mfa.utils import is_mfa_enabled
from django import template
from django.conf import settings
from django.contrib.auth.models import User

from community.single_sign_on.identities import has_identity

register = template.Library()
register.filter(has_identity)


@register.simple_tag
def ways_in() -> dict[str, object]:
    return {
        "passwords": settings.PAIRGORA_PASSWORDS,
        "provider": settings.PAIRGORA_OIDC_NAME if settings.PAIRGORA_OIDC_ISSUER else "",
    }


@register.filter
def has_second_factor(user: User) -> bool:
    return bool(is_mfa_enabled(user))
