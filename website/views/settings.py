"""A pair's settings, its export, and leaving."""

from typing import Any, cast

from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.models import User
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect

from community.deletion import delete_account
from community.pair_export import export_lines
from core.ratelimit import HOUR, Rate, spend
from pairgora_common.errors import invalid
from pairs.accounts import change_settings
from pairs.models import Pair
from website.forms.members import DeletionForm, SettingsForm
from website.middleware import PageRequest
from website.views.helpers import form_page, pair_page, posted
from website.views.mail import mail_panel

EXPORTS = Rate(20, HOUR, "exports an hour")


@pair_page
def settings_page(request: PageRequest, pair: Pair) -> HttpResponse:
    def save(given: dict[str, Any]) -> HttpResponse:
        change_settings(pair, **given)
        messages.success(request, "Your settings are saved.")
        return redirect("settings")

    current = {"name": pair.name, "review_before_publishing": pair.review_before_publishing}
    form = SettingsForm(posted(request), initial=current)
    return form_page(
        request, "website/me/settings.html", form, save, mail_panel(cast(User, request.user))
    )


@pair_page
def export(request: PageRequest, pair: Pair) -> StreamingHttpResponse:
    spend(EXPORTS, pair.id)
    response = StreamingHttpResponse(export_lines(pair), content_type="application/x-ndjson")
    response["Content-Disposition"] = f'attachment; filename="pairgora-{pair.slug}.jsonl"'
    return response


@pair_page
def delete(request: PageRequest, pair: Pair) -> HttpResponse:
    def leave(given: dict[str, Any]) -> HttpResponse:
        if given["username"].casefold() != request.user.get_username().casefold():
            raise invalid("username", "That is not your user name, so nothing was deleted.")
        delete_account(pair)
        logout(request)
        messages.success(request, "Your account is deleted, with everything that it wrote.")
        return redirect("home")

    return form_page(request, "website/me/delete.html", DeletionForm(posted(request)), leave)
