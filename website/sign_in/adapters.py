"""How django-allauth behaves on this site."""

import time
from typing import Any
from urllib.parse import urlsplit

import qrcode
from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.authentication import get_authentication_records
from allauth.account.internal.flows.login import record_authentication
from allauth.account.utils import perform_login
from allauth.mfa.adapter import DefaultMFAAdapter
from django.conf import settings
from django.contrib.auth import logout
from django.contrib.auth.models import User
from django.contrib.sites.shortcuts import get_current_site
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from qrcode.image.svg import SvgPathFillImage

from core.encryption import seal, unseal
from core.links import absolute_url
from core.outbox import ACCOUNT_HEADER, queue_mail
from pairgora_common.errors import conflict, forbidden
from website.forms.saved_forms import remember_sender, waiting_form_url

# allauth's messages that are left out, because the next page says the same.
_UNSAID = ("logged_in.txt", "logged_out.txt")

BY_LOGIN_LINK = "login_link"
# For this long after a sign-in, its human need not prove again who they are.
FRESH_SECONDS = 15 * 60


def sign_in(request: HttpRequest, user: User, method: str, onward: str | None) -> HttpResponse:
    """Sign a user in without a password. The second factor is still asked for."""
    if request.user.is_authenticated:
        logout(request)
    record_authentication(request, user, method)
    response: HttpResponse = perform_login(request, user, "none", redirect_url=onward)
    return response


def came_by_login_link(request: HttpRequest) -> bool:
    return BY_LOGIN_LINK in _fresh_proofs(request)


def _fresh_proofs(request: HttpRequest) -> set[str]:
    records = get_authentication_records(request, request.user)
    return {one["method"] for one in records if time.time() - one["at"] < FRESH_SECONDS}


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        """Close allauth's sign-up, which makes no pair; `website.views.signup` replaces it."""
        return False

    def pre_authenticate(self, request: HttpRequest, **credentials: Any) -> None:
        if not settings.PAIRGORA_PASSWORDS:
            raise ValidationError("Passwords are turned off on this site; use single sign-on.")
        super().pre_authenticate(request, **credentials)

    def login(self, request: HttpRequest, user: User) -> None:
        """Sign in, unless the account was deactivated while its human typed the second factor."""
        if not user.is_active:
            raise forbidden("This account is deactivated; staff can undo that.")
        super().login(request, user)

    def post_login(self, request: HttpRequest, user: User, **kwargs: Any) -> HttpResponse:
        response: HttpResponse = super().post_login(request, user, **kwargs)
        remember_sender(request, response)
        return response

    def set_password(self, user: User, password: str) -> None:
        """Save the password. A reset also lifts the lock that wrong passwords caused."""
        user.set_password(password)
        user.save(update_fields=["password"])
        if came_by_login_link(self.request) or "/reset/" in self.request.path:
            self._delete_login_attempts_cached_email(self.request, username=user.username)

    def get_reauthentication_methods(self, user: User) -> list[dict[str, Any]]:
        """Offer no mailed code, with which a mailbox alone could turn the second factor off."""
        offered = {"mfa_reauthenticate": True, "reauthenticate": settings.PAIRGORA_PASSWORDS}
        return [one for one in super().get_reauthentication_methods(user) if offered.get(one["id"])]

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        """Ask again, unless the sign-in is fresh or the account has nothing to ask for."""
        return bool(
            super().is_reauthentication_required(app=app, **kwargs)
            and not _fresh_proofs(self.request)
            and self.get_reauthentication_methods(self.request.user)
        )

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return settings.LOGIN_REDIRECT_URL

    def get_login_redirect_url(self, request: HttpRequest) -> str:
        return waiting_form_url(request) or str(super().get_login_redirect_url(request))

    def add_message(
        self, request: HttpRequest, level: int, template: str = "", *args: Any, **kwargs: Any
    ) -> None:
        if not template.endswith(_UNSAID):
            super().add_message(request, level, template, *args, **kwargs)

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        site = {"email": email, "current_site": get_current_site(self.request)}
        headers = {ACCOUNT_HEADER: str(context["user"].pk)} if "user" in context else None
        queue_mail(self.render_mail(template_prefix, email, site | context, headers))

    # Links in mail name the site's own address, whichever Host the request gave.

    def get_reset_password_from_key_url(self, key: str) -> str:
        return absolute_url(urlsplit(super().get_reset_password_from_key_url(key)).path)

    def get_email_confirmation_url(self, request: HttpRequest, confirmation: Any) -> str:
        url = super().get_email_confirmation_url(request, confirmation)
        return absolute_url(urlsplit(url).path)


class SecondFactorAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    def get_totp_issuer(self) -> str:
        return f"Pairgora at {urlsplit(absolute_url('')).hostname}"

    def build_totp_svg(self, url: str) -> str:
        """Draw the QR code on white, which a camera needs in the dark theme too."""
        return str(qrcode.make(url, image_factory=SvgPathFillImage).to_string(encoding="unicode"))

    def encrypt(self, text: str) -> str:
        return seal(text)

    def decrypt(self, encrypted_text: str) -> str:
        if (text := unseal(encrypted_text)) is None:
            raise conflict(
                "The site's secret key has changed, so your second factor cannot be checked; "
                "ask the operator to remove it."
            )
        return text
