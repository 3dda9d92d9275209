"""Keeping a form whose sender is signed out, until they have signed in and sent it again.

It waits in the database, encrypted with a key that only a cookie of the sender's browser holds.
"""

import json
import secrets
from dataclasses import asdict, dataclass
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.encoding import iri_to_uri
from django.utils.http import url_has_allowed_host_and_scheme

from core.db import writing
from core.encryption import seal, unseal
from core.ratelimit import HOUR, Rate, network_of, spend
from pairgora_common.errors import Refusal
from pairgora_common.tokens import digest_of
from pairs.models import SealedForm

LIFETIME = timedelta(days=1)
KEPT_FORMS = Rate(60, HOUR, "forms an hour kept for one address")
# A kept form names itself in this field when it is sent again. Its cookie's name starts the same.
MARK_FIELD = "kept_form"
# Outlives a sign-in, so that the next human at this browser is not shown the last one's form.
SENDER_COOKIE = "last_account"
SENDER_COOKIE_AGE = timedelta(days=365)


@dataclass(frozen=True)
class SentForm:
    action: str
    page: str  # where it was filled in
    fields: list[tuple[str, str]]
    can_be_resent: bool
    sender: str  # empty if the browser has lost its cookies


def sent_form(request: HttpRequest) -> SentForm:
    """Capture the posted form. One with a password or a file is captured without its fields."""
    fields = [
        (name, value)
        for name, values in request.POST.lists()
        for value in values
        if name != "csrfmiddlewaretoken"
    ]
    whole = not request.FILES and not any("password" in name for name, _ in fields)
    page = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(page, request.get_host()):
        page = reverse("me")
    sender = request.COOKIES.get(SENDER_COOKIE, "")
    return SentForm(request.get_full_path(), page, fields if whole else [], whole, sender)


def remember_sender(request: HttpRequest, response: HttpResponse) -> None:
    """Note in a cookie which account uses this browser. Call at each sign-in."""
    _set_cookie(response, SENDER_COOKIE, _sender(request), SENDER_COOKIE_AGE)


def _sender(request: HttpRequest) -> str:
    return salted_hmac(SENDER_COOKIE, str(request.user.pk), algorithm="sha256").hexdigest()


def leads_to_sign_in(request: HttpRequest, response: HttpResponse) -> bool:
    """Whether the answer is to sign in and come back, which a browser would do with a GET."""
    location = urlsplit(response.get("Location", ""))
    back = [iri_to_uri(url) for url in parse_qs(location.query).get("next", [])]
    sign_in_pages = (reverse("account_login"), reverse("admin:login"))
    return location.path in sign_in_pages and back in ([request.get_full_path()], [request.path])


def keep_form(request: HttpRequest) -> HttpResponse:
    """Save the form, and redirect to the sign-in. Call only for forms from this site's pages."""
    form = sent_form(request)
    if not (request.POST and form.can_be_resent):
        return _without_keeping(request, form)
    mark, key = secrets.token_hex(4), secrets.token_urlsafe(24)
    sealed = seal(json.dumps(asdict(form)), key)
    try:
        with writing():
            spend(KEPT_FORMS, network_of(request.META["REMOTE_ADDR"]))
            ends = timezone.now() + LIFETIME
            SealedForm.objects.create(id=digest_of(key), sealed=sealed, expires_at=ends)
    except Refusal:
        return _without_keeping(request, form)
    ended = "Your sign-in had ended. " if form.sender else ""
    messages.info(request, f"{ended}Sign in to go on: what you sent is kept.")
    response = redirect_to_login(reverse("kept_form", args=[mark]))
    _set_cookie(response, _cookie(mark), key, LIFETIME)
    return response


def _without_keeping(request: HttpRequest, form: SentForm) -> HttpResponse:
    messages.warning(request, "Your sign-in had ended, so nothing was done. Sign in and try again.")
    return redirect_to_login(form.page)


def kept_form(request: HttpRequest, mark: str) -> SentForm | None:
    key = request.COOKIES.get(_cookie(mark), "")
    row = SealedForm.objects.filter(id=digest_of(key), expires_at__gt=timezone.now()).first()
    opened = unseal(row.sealed, key) if row else None
    form = SentForm(**json.loads(opened)) if opened else None
    return form if form and form.sender in ("", _sender(request)) else None


def waiting_form_url(request: HttpRequest) -> str:
    """The address of this browser's saved form, or "". For a sign-in that has no `next`."""
    for name in reversed(request.COOKIES):
        mark = name.removeprefix(_cookie(""))
        if mark != name and mark.isalnum() and kept_form(request, mark):
            return reverse("kept_form", args=[mark])
    return ""


def forget_form(request: HttpRequest, response: HttpResponse, mark: str) -> None:
    if key := request.COOKIES.get(_cookie(mark)):
        with writing():
            SealedForm.objects.filter(id=digest_of(key)).delete()
        response.delete_cookie(_cookie(mark))


def _cookie(mark: str) -> str:
    return f"{MARK_FIELD}_{mark}"


def _set_cookie(response: HttpResponse, name: str, value: str, age: timedelta) -> None:
    secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(name, value, age, secure=secure, httponly=True, samesite="Lax")
