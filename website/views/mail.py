"""Choosing how often mail comes, and stopping it without a sign-in."""

from typing import Any, cast

from allauth.account.models import EmailAddress
from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from community import notifications
from community.models import Subscription
from core.outbox import undelivered_to
from pairgora_common.errors import Refusal
from website.middleware import PageRequest
from website.views.helpers import form_page, posted


class MailForm(forms.Form):
    frequency = forms.ChoiceField(
        label="Send me mail",
        choices=Subscription.Frequency.choices,
        help_text=f"Daily mail leaves at {notifications.DAILY_HOUR}:00 UTC, if there is news.",
    )


def mail_panel(user: User) -> dict[str, Any]:
    """The context of `website/me/mail_panel.html`."""
    addresses = EmailAddress.objects.filter(user=user).values_list("email", flat=True)
    return {
        "mail_form": MailForm(initial={"frequency": notifications.frequency_of(user)}),
        "confirmed_address": notifications.confirmed_address(user),
        "undelivered": {address: row for address in addresses if (row := undelivered_to(address))},
    }


@login_required
def mail_settings(request: PageRequest) -> HttpResponse:
    """Set how often mail comes. It has its own page because staff may have no pair."""
    user = cast(User, request.user)

    def save(given: dict[str, Any]) -> HttpResponse:
        notifications.set_frequency(user, given["frequency"])
        messages.success(request, "Your choice of mail is saved.")
        return redirect("settings" if request.pair else "mail_settings")

    form = MailForm(posted(request))
    context = mail_panel(user) | ({"mail_form": form} if form.is_bound else {})
    return form_page(request, "website/mail_settings.html", form, save, context)


@csrf_exempt  # a mail program posts here with no cookie, and the code in the path is the proof
@require_http_methods(["GET", "HEAD", "POST"])
def unsubscribe(request: HttpRequest, code: str) -> HttpResponse:
    """Stop mail on a POST. A GET changes nothing, because mail scanners open every link."""
    user = notifications.unsubscriber(code)
    if user is None:
        message = "This link does not work; sign in and turn mail off in your settings."
        raise Refusal(404, "not_found", message)
    if request.method == "POST":
        notifications.set_frequency(user, Subscription.Frequency.NEVER)
    stopped = notifications.frequency_of(user) == Subscription.Frequency.NEVER
    return render(request, "website/unsubscribe.html", {"stopped": stopped})
