"""OpenID Connect, through django-allauth. `community.single_sign_on` decides who gets in."""

import logging
from contextlib import suppress
from typing import Any

import jwt
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.base import AuthError
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from community.single_sign_on.admission import Identity, read_identity
from community.single_sign_on.identities import PROVIDER, account_for, connect_identity
from pairgora_common.errors import Refusal
from website.sign_in.adapters import sign_in

logger = logging.getLogger(__name__)

CONNECT = "connect"


class Exchange(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    """Adds the checks of the provider's answer that allauth leaves out."""

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request, PROVIDER)

    def complete_login(
        self, request: HttpRequest, app: SocialApp, token: Any, **kwargs: Any
    ) -> SocialLogin:
        if self.openid_config["issuer"].rstrip("/") != app.settings["server_url"]:
            raise OAuth2Error("The provider names another issuer than PAIRGORA_OIDC_ISSUER")
        self._check_signature(kwargs["response"].get("id_token", ""))
        login = super().complete_login(request, app, token, **kwargs)
        id_token, userinfo = (login.account.extra_data[name] for name in ("id_token", "userinfo"))
        if id_token.get("sub") != userinfo["sub"]:
            raise OAuth2Error("The ID token and the user info are of different subjects")
        login.identity = read_identity(id_token, userinfo)
        return login

    def _check_signature(self, id_token: str) -> None:
        """Try each of the provider's keys, as it need not say which one it used."""
        with get_adapter().get_requests_session() as session:
            published = session.get(self.openid_config["jwks_uri"]).json()
        for key in published.get("keys", []):
            with suppress(jwt.PyJWTError):
                jwt.PyJWS().decode(id_token, jwt.PyJWK(key))
                return
        raise OAuth2Error("The ID token is missing, or no key of the provider's has signed it")


def provider_is_away(error: Exception) -> Refusal:
    """Log why the provider could not be asked, and return the refusal for the visitor."""
    logger.warning("The single sign-on provider does not answer (%s).", type(error).__name__)
    message = "The single sign-on provider does not answer; try again in a moment."
    return Refusal(503, "unavailable", message, retry_after=5)


class SingleSignOnAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def list_apps(self, request: HttpRequest, *_: object, **__: object) -> list[SocialApp]:
        """Return the one provider, from the environment and never from the database."""
        if not settings.PAIRGORA_OIDC_ISSUER:
            return []
        server_url = settings.PAIRGORA_OIDC_ISSUER.rstrip("/")
        app = SocialApp(
            provider="openid_connect",
            provider_id=PROVIDER,
            name=settings.PAIRGORA_OIDC_NAME,
            client_id=settings.PAIRGORA_OIDC_CLIENT_ID,
            secret=settings.PAIRGORA_OIDC_CLIENT_SECRET,
            settings={"server_url": server_url, "oauth_pkce_enabled": True},
        )
        return [app]

    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: object) -> None:
        """Do nothing, as allauth's draft of an account is never saved."""

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        """Sign in by our own rule of whose account it is, in place of allauth's sign-up."""
        raise ImmediateHttpResponse(_admit(request, sociallogin.identity, sociallogin.state))

    def on_authentication_error(
        self,
        request: HttpRequest,
        provider: object,
        error: str | None = None,
        exception: Exception | None = None,
        extra_context: object = None,
    ) -> None:
        if error == AuthError.CANCELLED:
            messages.info(request, "The sign-in was cancelled.")
            raise ImmediateHttpResponse(redirect("account_login"))
        if isinstance(exception, OSError) and getattr(exception, "response", None) is None:
            raise provider_is_away(exception)
        if "error" in request.GET:
            logger.warning("The single sign-on provider answered %.60r.", request.GET["error"])
        if exception:
            # An OAuth2Error's text up to a colon is ours or allauth's; the rest may quote a token.
            said = str(exception).partition(":")[0] if isinstance(exception, OAuth2Error) else ""
            cause = type(exception.__cause__ or exception).__name__
            logger.warning("Single sign-on failed (%s). %s", cause, said)
        raise Refusal(
            401,
            "sign_in_failed",
            "Single sign-on did not go through; start it again, and if that fails too, tell the "
            "site's operator.",
        )


def _admit(request: HttpRequest, identity: Identity, state: dict[str, Any]) -> HttpResponse:
    if state.get("process") == CONNECT and isinstance(request.user, User):
        connect_identity(request.user, identity)
        messages.success(request, f"You can sign in with {settings.PAIRGORA_OIDC_NAME}.")
        return redirect("settings")
    return sign_in(request, account_for(identity), "socialaccount", state.get("next"))
