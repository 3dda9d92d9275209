"""The routes under /accounts/: signing up and in."""

from django.urls import include, path, re_path

from community.identities import PROVIDER
from website.views import passwords, resending, signup, single_sign_on

urlpatterns = [
    path("signup/", signup.sign_up, name="account_signup"),
    path("kept/<slug:mark>/", resending.kept_form_page, name="kept_form"),
    path("password/change/", passwords.ChangePassword.as_view()),
    path(f"oidc/{PROVIDER}/login/", single_sign_on.start, name="single_sign_on"),
    path(f"oidc/{PROVIDER}/connect/", single_sign_on.connect, name="connect_single_sign_on"),
    # allauth finds the way back by this name and argument.
    re_path(
        rf"^oidc/(?P<provider_id>{PROVIDER})/login/callback/$",
        single_sign_on.callback,
        name="openid_connect_callback",
    ),
    path("2fa/", include("allauth.mfa.urls")),
    path("", include("allauth.account.urls")),
]
