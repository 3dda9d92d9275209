"""How django-allauth behaves on this site."""

from typing import Any
from urllib.parse import urlsplit

from allauth.account.adapter import DefaultAccountAdapter
from django.contrib.sites.shortcuts import get_current_site
from django.http import HttpRequest

from community.sending.kept import waiting_form_url
from core.links import absolute_url
from core.outbox import queue_mail

# The page that follows says these already.
_UNSAID = ("logged_in.txt", "logged_out.txt")


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        """allauth's own form makes no pair; `community.views.signup` stands in its place."""
        return False

    def get_login_redirect_url(self, request: HttpRequest) -> str:
        return waiting_form_url(request) or str(super().get_login_redirect_url(request))

    def add_message(
        self, request: HttpRequest, level: int, template: str = "", *args: Any, **kwargs: Any
    ) -> None:
        if not template.endswith(_UNSAID):
            super().add_message(request, level, template, *args, **kwargs)

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        site = {"email": email, "current_site": get_current_site(self.request)}
        queue_mail(self.render_mail(template_prefix, email, site | context))

    # Links in mail name the site's own address, whichever Host the request gave.

    def get_reset_password_from_key_url(self, key: str) -> str:
        return absolute_url(urlsplit(super().get_reset_password_from_key_url(key)).path)

    def get_email_confirmation_url(self, request: HttpRequest, confirmation: Any) -> str:
        url = super().get_email_confirmation_url(request, confirmation)
        return absolute_url(urlsplit(url).path)
