"""Admin actions that ask for a reason, and then call one function of `community`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse

from core.batches import run_in_batches
from core.links import admin_list_url
from pairgora_common.errors import Refusal
from pairgora_common.text import fingerprint
from pairs.inputs import MAX_NOTE
from website.admin.base import ModelT, ReadOnlyAdmin, page_url
from website.admin.previews import Listing

MAX_ROWS = 500  # each is a field of the form, and Django takes 1,000


@dataclass(frozen=True)
class Act:
    name: str
    consequence: str
    run: Callable[[User, Any, str], object]
    applies_to: Callable[[Any], object]
    superusers_only: bool = False
    preview: Callable[[list[Any]], list[Listing]] = lambda rows: []

    @property
    def label(self) -> str:
        return self.name.replace("_", " ").capitalize()


class ReasonForm(forms.Form):
    reason = forms.CharField(
        max_length=MAX_NOTE,
        widget=forms.Textarea({"rows": 3, "autofocus": True}),
        help_text="The moderation log keeps it for good, so do not quote the content.",
    )


class ActingAdmin(ReadOnlyAdmin[ModelT]):
    """An admin that offers its `acts` on a list's rows, and as buttons on a row's page."""

    acts: tuple[Act, ...] = ()
    change_form_template = "admin/pairgora/row.html"

    def acts_for(self, request: HttpRequest) -> list[Act]:
        return [act for act in self.acts if request.user.is_superuser or not act.superusers_only]

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        return {act.name: (_action(act), act.name, act.label) for act in self.acts_for(request)}

    def related_links(self, row: ModelT) -> dict[str, str]:
        return {}

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        row = context["original"]
        context["acts"] = [act for act in self.acts_for(request) if act.applies_to(row)]
        context["list_url"] = admin_list_url(self.model)
        context["related_links"] = self.related_links(row)
        return super().render_change_form(request, context, *args, **kwargs)


def _action(act: Act) -> Callable[..., HttpResponse | None]:
    def ask_then_act(
        model_admin: ActingAdmin[Any], request: HttpRequest, selected: QuerySet[Any]
    ) -> HttpResponse | None:
        chosen = list(selected[: MAX_ROWS + 1])
        if len(chosen) > MAX_ROWS:
            messages.error(request, f"Select at most {MAX_ROWS} rows at a time.")
            return None
        rows = [row for row in chosen if act.applies_to(row)]
        if not rows:
            messages.warning(request, f"“{act.label}” applies to none of the selected rows.")
            return None
        from_row = "from_row" in request.POST
        back = page_url(model_admin.model, rows[0].pk) if from_row else request.get_full_path()
        listings = act.preview(rows)
        seen = fingerprint([listing.keys for listing in listings])
        form = ReasonForm(request.POST if "reason" in request.POST else None)
        if form.is_valid() and request.POST.get("seen", seen) != seen:
            form.add_error(None, "The lists above changed while you were reading; look again.")
        if form.is_valid():
            _run(act, request, rows, form.cleaned_data["reason"])
            is_gone = from_row and not selected.exists()
            return HttpResponseRedirect(admin_list_url(model_admin.model) if is_gone else back)
        context = model_admin.admin_site.each_context(request) | {
            "title": act.label,
            "opts": model_admin.opts,
            "act": act,
            "rows": rows,
            "skipped": len(chosen) - len(rows),
            "listings": listings,
            "seen": seen,
            "form": form,
            "from_row": from_row,
            "back": back,
        }
        status = 422 if form.errors else 200
        return TemplateResponse(request, "admin/pairgora/reason.html", context, status=status)

    return ask_then_act


def _run(act: Act, request: HttpRequest, rows: list[Any], reason: str) -> None:
    done, waiting = 0, rows[::-1]

    def next_row() -> bool:
        nonlocal done
        row = waiting.pop()
        try:
            act.run(cast(User, request.user), row, reason)
            done += 1
        except Refusal as refusal:
            messages.error(request, f"{row}: {refusal.message}")
        return bool(waiting)

    run_in_batches(next_row)
    if done:
        messages.success(request, f"{act.label}: done for {done} of {len(rows)}, and logged.")
