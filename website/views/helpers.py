"""Helpers that the views share."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec

from django.contrib.auth.decorators import login_required
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from community.lists import public_pairs
from pairgora_common.errors import Refusal
from pairs.deferred import wait_for_events
from pairs.models import Pair
from website.middleware import PageRequest

Arguments = ParamSpec("Arguments")


def pair_page(
    view: Callable[Concatenate[PageRequest, Pair, Arguments], HttpResponseBase],
) -> Callable[..., HttpResponseBase]:
    """Give the view the signed-in human's pair. An account without one is asked to make it."""

    @wraps(view)
    def with_pair(
        request: PageRequest, /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> HttpResponseBase:
        if request.pair is None:
            back = {"next": request.get_full_path()} if request.method == "GET" else None
            return redirect(reverse("start_pair", query=back))
        wait_for_events(request.pair)
        return view(request, request.pair, *args, **kwargs)

    return login_required(with_pair)


def posted(request: HttpRequest) -> QueryDict | None:
    """The data to bind a form to, or None if the request is no POST."""
    return request.POST if request.method == "POST" else None


def form_page(
    request: HttpRequest,
    template: str,
    form: BaseForm,
    act: Callable[[dict[str, Any]], HttpResponse],
    context: dict[str, Any] | None = None,
) -> HttpResponse:
    """Call `act` if the form is valid; otherwise show the form with its text and errors."""
    status = 422 if form.is_bound else 200
    if form.is_valid():
        try:
            return act(form.cleaned_data)
        except Refusal as refusal:
            status = refusal.status
            field = refusal.field if refusal.field in form.fields else None
            form.add_error(field, refusal.message.replace(f"`{field}`", "This").replace("`", ""))
    return render(request, template, {"form": form, **(context or {})}, status=status)


def confirm_page(
    request: HttpRequest,
    *,
    question: str,
    consequence: str,
    button: str,
    back: str,
    danger: bool = False,
) -> HttpResponse:
    """Ask before an act that cannot be taken back. The button posts to the page's own address."""
    context = {
        "question": question,
        "consequence": consequence,
        "button": button,
        "back": back,
        "danger": danger,
    }
    return render(request, "site/confirm.html", context)


def get_public_pair(slug: str) -> Pair:
    return get_object_or_404(public_pairs(), slug=slug)
