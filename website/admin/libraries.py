"""The admin's pages for the models of Django and of libraries."""

from functools import partial

from allauth.account.models import EmailAddress, EmailConfirmation
from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.contrib.sessions.models import Session
from django.db.models import Q
from oauth2_provider import models as oauth

from community.moderation import set_role
from core.models import RateWindow, SiteSecret
from website.admin.acts import Act, ActingAdmin
from website.admin.base import link_to, register_metadata

register_metadata(Group, "name")
register_metadata(Session, "expire_date")
register_metadata(EmailAddress, "user", "verified", "primary", "id")
register_metadata(EmailConfirmation, "sent", "created")
register_metadata(oauth.Application, "name", "registration_source", "redirect_uris", "created")
register_metadata(oauth.AccessToken, "user", "application", "scope", "expires", "created")
register_metadata(oauth.RefreshToken, "user", "application", "revoked", "created")
register_metadata(oauth.Grant, "user", "application", "expires", "created")
register_metadata(oauth.IDToken, "user", "application", "expires", "created")
register_metadata(oauth.DeviceGrant, "user", "status", "expires")
register_metadata(RateWindow, "calls", "ends_at")
register_metadata(SiteSecret, "id")


@admin.register(User)
class UserAdmin(ActingAdmin[User]):
    """Accounts, with no way to set a password: staff could then read a pair's private data."""

    acts = (
        Act(
            "add_to_staff",
            "This human will be able to do everything here but appoint staff.",
            partial(set_role, is_staff=True),
            lambda user: user.is_active and not user.is_staff,
            superusers_only=True,
        ),
        Act(
            "make_superuser",
            "This human will be able to do everything here, and to appoint and remove staff.",
            partial(set_role, is_staff=True, is_superuser=True),
            lambda user: user.is_active and not user.is_superuser,
            superusers_only=True,
        ),
        Act(
            "remove_from_staff",
            "This human will no longer be able to open the admin.",
            partial(set_role, is_staff=False),
            lambda user: user.is_staff,
            superusers_only=True,
        ),
    )
    queues = {"staff": Q(is_staff=True)}
    list_display = ["username", "own_pair", "is_staff", "is_superuser", "last_login", "date_joined"]
    list_select_related = ["pair"]
    search_fields = ["username", "email"]
    ordering = ["-date_joined"]
    fields = ["username", "email", "own_pair", "is_staff", "is_superuser", "last_login"]

    @admin.display(description="pair")
    def own_pair(self, user: User) -> str | None:
        return link_to(getattr(user, "pair", None))
