"""The routes under /accounts/: signing up and in."""

from django.urls import include, path

from community.views import resending, signup

urlpatterns = [
    path("signup/", signup.sign_up, name="account_signup"),
    path("kept/<slug:mark>/", resending.kept_form_page, name="kept_form"),
    path("", include("allauth.account.urls")),
]
