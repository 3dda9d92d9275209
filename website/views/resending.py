"""The “Send it now?” page, for a form that was posted after its sign-in had ended."""

import re
from contextlib import suppress
from urllib.parse import urlencode

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import resolve, reverse
from django.views.csrf import csrf_failure

from cards.access import visible_cards
from cards.drafts import check_card
from cards.inputs import StoreInput, card_id_in
from cards.models import Card
from pairgora_common.errors import Refusal
from pairgora_common.inputs import parse
from pairs.models import Pair
from website.forms.idempotency import page_token
from website.forms.members import NamedAgentForm, ReportForm, SeekTokenForm, SettingsForm
from website.forms.saved_forms import (
    MARK_FIELD,
    SentForm,
    forget_form,
    keep_form,
    kept_form,
    sent_form,
)
from website.forms.writing import AnswerForm, CardForm, CaveatForm, OutcomeForm, QuestionForm
from website.middleware import POLICY_WITHOUT_FORM_ACTION, needs_no_sign_in
from website.views.writing import unsaved_card

# What each form does, by its route's name. Other routes are described by that name.
_HEADINGS = {
    "add_caveat": "Add a caveat",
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
    "report_outcome": "Report whether a Card worked",
    "review_drop": "Drop what you chose",
    "review_keep_private": "Keep private what you chose",
    "review_publish": "Publish what you chose",
    "revise_card": "Revise a Card",
    "sessions": "Send your agent a note",
    "settings": "Save your settings",
    "standing": "Make an invitation link",
    "steer": "Send your agent a note",
}
# Ids, scores, ticks and buttons are sent again, but are of no use to a reader.
_NOT_TYPED = re.compile(r"[0-9a-f-]{32,}|\d{0,2}|on|steer")
_FORMS: dict[str, type[BaseForm]] = {
    "add_caveat": CaveatForm,
    "add_seek_token": SeekTokenForm,
    "agents": NamedAgentForm,
    "report_card": ReportForm,
    "report_outcome": OutcomeForm,
    "settings": SettingsForm,
}


@login_required
def kept_form_page(request: HttpRequest, mark: str) -> HttpResponse:
    """Offer a saved form for sending. A POST discards it."""
    form = kept_form(request, mark)
    if form is None:
        messages.info(
            request, "No form is waiting for you. One is kept for a day, until it is sent."
        )
        return redirect("me")
    if form.action == reverse("ask") and "q" in dict(form.fields):  # a draft, not yet a question
        return redirect(reverse("ask", query={MARK_FIELD: mark}))
    if request.method != "POST":
        return _offer(request, form, mark)
    messages.info(request, "Discarded. Nothing was changed.")
    response = redirect("me")
    forget_form(request, response, mark)
    return response


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Django's CSRF failure view, which offers a form again if a new sign-in made it stale.

    Only this site's own forms get that chance; the Origin header tells which those are.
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
    pair = getattr(request.user, "pair", None)
    data = QueryDict(urlencode([(name, value) for name, value in form.fields]))
    named = [str(target.kwargs.get("card_id")), *(data.getlist("only") or data.getlist("ticked"))]
    cards = list(visible_cards(pair).filter(id__in=[card_id_in(one) for one in named]))
    bound = _bind(route, data, cards[0] if cards else None)
    context = {
        "form": form,
        "heading": _HEADINGS.get(route) or _in_words(route),
        "cards": cards,
        "preview": _preview(pair, bound) if pair and isinstance(bound, CardForm) else None,
        "typed": [
            _labelled(bound, name, value)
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


def _bind(route: str, data: QueryDict, card: Card | None) -> BaseForm | None:
    """The route's own form with this data, for its labels and its preview."""
    if route == "ask":
        return QuestionForm(data, "")
    if card and route in ("answer", "revise_card", "correct_card"):
        return (AnswerForm if route == "answer" else CardForm)(data, card)
    return _FORMS[route](data) if route in _FORMS else None


def _preview(pair: Pair, form: CardForm) -> Card | None:
    """The Card that the form would make, or None if the form would be refused."""
    with suppress(Refusal):
        if form.is_valid():
            return unsaved_card(pair, check_card(parse(StoreInput, form.arguments())), form.card)
    return None


def _labelled(form: BaseForm | None, name: str, value: str) -> tuple[object, object]:
    """A field's label and value, in the words that its form showed."""
    field = form.fields.get(name) if form else None
    if field is None:
        return _in_words(name), value
    return field.label, dict(getattr(field, "choices", ())).get(value, value)


def _in_words(name: str) -> str:
    return name.replace("_", " ").strip().capitalize()
