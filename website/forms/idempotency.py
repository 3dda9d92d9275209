"""Make forms idempotent: a form that is sent twice gets its first response again.

Django masks the CSRF token anew for each page that it renders, so that token identifies one load
of one page. The response to the last form sent from it is stored, encrypted with the token and the
form's content. Only the browser has those, so the database cannot give away a secret in it.
"""

import hashlib
import json
import time
from collections.abc import Callable
from datetime import timedelta
from http.cookies import SimpleCookie
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.template.loader import render_to_string
from django.utils import timezone

from core.db import writing
from core.encryption import seal, unseal
from pairgora_common.tokens import digest_of
from pairs.models import SealedForm

ANSWER_LIFETIME = timedelta(days=1)
# After this long with no answer, the worker that had the form is taken for dead.
WORK_LIFETIME = timedelta(minutes=5)
PATIENCE_SECONDS = 25
POLL_SECONDS = 0.05

Handler = Callable[[HttpRequest], HttpResponse]


def page_token(request: HttpRequest) -> str:
    """The token of the page whose form this request sends; empty for any other request."""
    if request.method != "POST" or request.path.startswith("/api/"):
        return ""
    token = request.POST.get("csrfmiddlewaretoken", "")
    return token if len(token) == CSRF_TOKEN_LENGTH else ""


def answer_once(get_response: Handler) -> Handler:
    """Middleware that replays responses. It must precede any that sets their cookies."""

    def answer(request: HttpRequest) -> HttpResponse:
        token = page_token(request)
        if not token:
            return get_response(request)
        row, key = digest_of(token), _key_of(request)
        if earlier := _stored_response(request, row, key):
            return earlier
        response = get_response(request)
        sealed = (
            seal(_serialize(request, response), key) if _was_accepted(request, response) else ""
        )
        with writing():
            if sealed:
                _put(row, sealed, ANSWER_LIFETIME)
            else:
                SealedForm.objects.filter(id=row).delete()
        return response

    return answer


def _key_of(request: HttpRequest) -> str:
    """A key for the form's fields and files. The raw body differs each time for an upload."""
    files = []
    for field, uploads in request.FILES.lists():
        for upload in uploads:
            digest = hashlib.sha256()
            for chunk in upload.chunks():
                digest.update(chunk)
            upload.seek(0)
            files.append((field, upload.name, digest.hexdigest()))
    return json.dumps([request.get_full_path(), sorted(request.POST.lists()), files])


def _stored_response(request: HttpRequest, row: str, key: str) -> HttpResponse | None:
    """Return the stored response, or None after claiming the form for this request.

    If another request is working on the same form, it waits for that one's response.
    """
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        live = SealedForm.objects.filter(id=row, expires_at__gt=timezone.now())
        if not live.filter(sealed="").exists():
            with writing():
                found = live.first()
                if found is None or found.sealed:
                    opened = unseal(found.sealed, key) if found else None
                    if opened and (response := _deserialize(request, opened)):
                        return response
                    _put(row, "", WORK_LIFETIME)
                    return None
        if time.monotonic() > deadline:
            return HttpResponse(render_to_string("site/still_working.html"), status=409)
        time.sleep(POLL_SECONDS)


def _put(row: str, sealed: str, lifetime: timedelta) -> None:
    SealedForm(id=row, sealed=sealed, expires_at=timezone.now() + lifetime).save()


def _was_accepted(request: HttpRequest, response: HttpResponse) -> bool:
    """Whether the form was accepted, and so must not run again. allauth refuses with a 200."""
    refused = response.status_code == 200 and request.path.startswith("/accounts/")
    return response.status_code < 400 and not refused and not response.streaming


def _browser(cookies: dict[str, str]) -> list[str]:
    names = (settings.CSRF_COOKIE_NAME, settings.SESSION_COOKIE_NAME)
    return [cookies.get(name, "") for name in names]


def _serialize(request: HttpRequest, response: HttpResponse) -> str:
    given = {name: cookie.value for name, cookie in response.cookies.items()}
    answer = {
        # The second click may come before or after the first answer's cookies have arrived.
        "browsers": [_browser(request.COOKIES), _browser(request.COOKIES | given)],
        "status": response.status_code,
        "headers": dict(response.headers),
        "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
        "body": response.content.decode("latin-1"),  # keeps every byte
    }
    return json.dumps(answer)


def _deserialize(request: HttpRequest, packed: str) -> HttpResponse | None:
    """Rebuild a stored response, but not for another browser, which it could sign in."""
    answer: dict[str, Any] = json.loads(packed)
    if _browser(request.COOKIES) not in answer["browsers"]:
        return None
    response = HttpResponseRedirect("") if "Location" in answer["headers"] else HttpResponse()
    response.status_code, response.content = answer["status"], answer["body"].encode("latin-1")
    for name, value in answer["headers"].items():
        response[name] = value
    for cookie in answer["cookies"]:
        response.cookies.update(SimpleCookie(cookie))
    return response
