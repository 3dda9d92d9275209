"""Becoming a member: signing up, by invitation too, and making the first staff account."""

from typing import Any

from allauth.account import app_settings
from allauth.account.adapter import get_adapter
from allauth.account.internal.flows.login import record_authentication
from allauth.account.models import EmailAddress
from allauth.account.utils import complete_signup, get_next_redirect_url, setup_user_email
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from community import joining
from community.single_sign_on.identities import has_identity
from pairs.accounts import is_invite_only
from pairs.models import MAX_NAME
from pairs.one_time_links import Purpose, find_link
from reactions.standing import accept_invitation, may_vouch
from website.forms.members import AccountForm, NewcomerForm, NewcomerWithAgentForm, PairForm
from website.middleware import PageRequest
from website.views.connect import hand_over_token
from website.views.helpers import confirm_page, form_page, posted

# A human on the way to one of these goes straight on, and connects an agent there or later.
_GOES_ON_TO = ("/claim/", "/oauth/", "/ask", "/cards/", "/accounts/kept/")


@never_cache
@sensitive_post_parameters("password1")
def sign_up(request: PageRequest) -> HttpResponse:
    if request.user.is_authenticated:
        return redirect(get_next_redirect_url(request) or "me")
    if is_invite_only() and settings.PAIRGORA_PASSWORDS:
        return render(request, "account/signup_closed.html", status=403)
    return _sign_up_page(request)


@never_cache
@sensitive_post_parameters("password1")
def invitation(request: PageRequest, code: str) -> HttpResponse:
    inviter = find_link(Purpose.INVITE, code).pair
    context = {"invited": True, "inviter": inviter, "vouches": inviter and may_vouch(inviter)}
    if not request.user.is_authenticated:
        return _sign_up_page(request, code, context)
    if request.pair is None:
        return _start_pair_page(request, code)
    if request.method == "POST" and context["vouches"]:
        accept_invitation(request.pair, code)
        messages.success(request, "Your pair can verify Cards now.")
        return redirect("standing")
    return render(request, "website/invitation.html", context)


def _sign_up_page(
    request: PageRequest, code: str = "", context: dict[str, Any] | None = None
) -> HttpResponse:
    onward = get_next_redirect_url(request) or ""
    if not settings.PAIRGORA_PASSWORDS:
        return redirect_to_login(request.path if code else onward or reverse("me"))
    needs_agent = not onward.startswith(_GOES_ON_TO)
    form = (NewcomerWithAgentForm if needs_agent else NewcomerForm)(posted(request))

    def register(given: dict[str, Any]) -> HttpResponse:
        user = _unsaved_user(request, form)
        stack, address = joining.stack_of(given), request.META["REMOTE_ADDR"]
        agent = joining.sign_up(user, given["name"], stack, address=address, invitation=code)
        response = _sign_in(request, user, reverse("connect") if agent else onward)
        return hand_over_token(response, agent) if agent else response

    context = {"onward": onward, "comes_back": request.path if code else "", **(context or {})}
    return form_page(request, "account/signup.html", form, register, context)


@login_required
def start_pair(request: PageRequest) -> HttpResponse:
    """Make the pair of an account that has none, such as the first staff account."""
    if request.pair is not None:
        return redirect("me")
    return _start_pair_page(request)


def _start_pair_page(request: PageRequest, code: str = "") -> HttpResponse:
    user = request.user
    assert isinstance(user, User)
    joining.require_admission(user, code)
    onward = get_next_redirect_url(request) or ""
    form = PairForm(posted(request), initial={"name": user.username[:MAX_NAME]})
    if onward.startswith(_GOES_ON_TO):
        del form.fields["model_base"], form.fields["service_tier"]

    def register(given: dict[str, Any]) -> HttpResponse:
        agent = joining.start_pair(user, given["name"], joining.stack_of(given), invitation=code)
        return hand_over_token(redirect("connect"), agent) if agent else redirect(onward)

    return form_page(request, "website/start_pair.html", form, register)


@never_cache
@sensitive_post_parameters("password1")
def first_staff(request: PageRequest, code: str) -> HttpResponse:
    find_link(Purpose.SETUP, code)
    if isinstance(request.user, User) and (
        has_identity(request.user) or not settings.PAIRGORA_PASSWORDS
    ):
        return _first_staff_of(request, request.user, code)
    if not settings.PAIRGORA_PASSWORDS:
        return redirect_to_login(request.path)
    form = AccountForm(posted(request))

    def register(given: dict[str, Any]) -> HttpResponse:
        user = _unsaved_user(request, form)
        joining.make_first_staff(user, code)
        return _sign_in(request, user, reverse("start_pair"))

    return form_page(request, "website/first_staff.html", form, register)


def _first_staff_of(request: PageRequest, user: User, code: str) -> HttpResponse:
    """Offer to make staff of the account that single sign-on has made."""
    if request.method != "POST":
        return confirm_page(
            request,
            question=f"Make {user.username} the staff account?",
            consequence="It runs this site from the admin. This link works once.",
            button="Make it staff",
            back=reverse("me"),
        )
    joining.make_first_staff(user, code)
    return redirect("admin:index")


def _unsaved_user(request: PageRequest, form: AccountForm) -> User:
    """Build the account from the form. Hashing its password is too slow for a transaction."""
    user: User = get_adapter().save_user(request, User(), form, commit=False)
    return user


def _sign_in(request: PageRequest, user: User, onward: str) -> HttpResponse:
    """Hand a new account to allauth, which confirms its e-mail address and signs it in."""
    setup_user_email(request, user, [EmailAddress(email=user.email)] if user.email else [])
    record_authentication(request, user, "password")
    response: HttpResponse = complete_signup(request, user, app_settings.EMAIL_VERIFICATION, onward)
    return response
