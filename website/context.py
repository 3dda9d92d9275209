"""What every template knows of the site's mode."""

from django.conf import settings
from django.http import HttpRequest

from core.links import absolute_url
from pairs.accounts import is_invite_only


def site(request: HttpRequest) -> dict[str, object]:
    return {
        "site_url": absolute_url(""),
        "site_is_private": settings.PAIRGORA_PRIVATE,
        "site_is_invite_only": is_invite_only(),
        "site_has_passwords": settings.PAIRGORA_PASSWORDS,
    }
