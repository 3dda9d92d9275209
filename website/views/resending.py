"""Offering a form again that could not be taken, because its sign-in had ended."""

import re

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import resolve
from django.views.csrf import csrf_failure

from website.forms.idempotency import page_token
from website.forms.saved_forms import (
    MARK_FIELD,
    SentForm,
    forget_form,
    keep_form,
    kept_form,
    sent_form,
)
from website.middleware import POLICY_WITHOUT_FORM_ACTION, needs_no_sign_in

# By the name of a form's route, where that name does not say what the form does.
_ACTS = {
    "add_seek_token": "Make a seek-only token",
    "admin": "Make a change in the admin",
    "agents": "Add an agent",
    "answer": "Answer a question",
    "ask": "Ask a question",
    "correct_card": "Correct a Card",
    "decline_card": "Keep a Card private",
    "hold_card": "Move a Card to review",
    "import_preview": "Import or discard an upload",
    "oauth_authorize": "Answer a client that asks for access",
    "profile": "Save and approve your answers",
    "profile_approve": "Approve a profile result",
    "profile_decline": "Decline a profile result",
    "profile_unpublish": "Unpublish your profile",
    "publish_card": "Publish a Card",
    "report_card": "Report a Card",
    "retract_card": "Retract a Card",
    "revise_card": "Revise a Card",
    "sessions": "Steer your agent",
    "settings": "Save your settings",
    "standing": "Make an invitation link",
    "steer": "Steer your agent",
}
# Ids, scores and ticks: sent again, but of no use to a reader.
_NOT_TYPED = re.compile(r"[0-9a-f-]{32,}|\d{0,2}|on")


@login_required
def kept_form_page(request: HttpRequest, mark: str) -> HttpResponse:
    """A POST discards the form."""
    form = kept_form(request, mark)
    if form is None:
        messages.info(
            request, "No form is waiting for you. One is kept for a day, until it is sent."
        )
        return redirect("me")
    if request.method != "POST":
        return _offer(request, form, mark)
    messages.info(request, "Discarded. Nothing was changed.")
    response = redirect("me")
    forget_form(request, response, mark)
    return response


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Django's CSRF failure view. A page's token goes stale with each new sign-in.

    A browser says truly which site a form comes from, and only this site's own get another chance.
    """
    ours = request.headers.get("Origin") == f"{request.scheme}://{request.get_host()}"
    if ours and page_token(request):
        if not request.user.is_authenticated:
            if not needs_no_sign_in(request.path):
                return keep_form(request)
        elif (form := sent_form(request)).can_be_resent:
            return _offer(request, form, status=403)
    return csrf_failure(request, reason)


def _offer(request: HttpRequest, form: SentForm, mark: str = "", status: int = 200) -> HttpResponse:
    target = resolve(form.action.partition("?")[0])
    route = "admin" if "admin" in target.app_names else target.url_name or "form"
    context = {
        "form": form,
        "act": _ACTS.get(route) or _in_words(route),
        "typed": [
            (_in_words(name), value)
            for name, value in form.fields
            if not _NOT_TYPED.fullmatch(value)
        ],
        "mark": mark,
        "mark_field": MARK_FIELD,
    }
    response = render(request, "site/send_again.html", context, status=status)
    # It may be the consent form, which leads to another site.
    response["Content-Security-Policy"] = POLICY_WITHOUT_FORM_ACTION
    return response


def _in_words(name: str) -> str:
    return name.replace("_", " ").strip().capitalize()
