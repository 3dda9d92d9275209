"""Middleware for all pages: security headers, the signed-in pair, access and rate limits."""

import re
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.shortcuts import render
from django.urls import is_valid_path
from django.utils.cache import add_never_cache_headers
from django.utils.encoding import escape_uri_path

from core.ratelimit import MINUTE, Rate, network_of, spend
from pairgora_common.errors import Refusal, forbidden
from pairs.accounts import require_active
from pairs.models import Pair
from website.forms.saved_forms import MARK_FIELD, forget_form, keep_form, leads_to_sign_in
from website.sign_in.feed_readers import is_feed_reader

Handler = Callable[[HttpRequest], HttpResponse]

# A page whose form leads to another site, as OAuth consent does, sends this one by itself.
POLICY_WITHOUT_FORM_ACTION = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"
)
POLICY = f"{POLICY_WITHOUT_FORM_ACTION}; form-action 'self'"

CHANGES = Rate(120, MINUTE, "changes a minute on the website")

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# These have no use for a human's sign-in, and some must answer while the database is away.
_NOT_PAGES = re.compile(r"/(api/(?!v1/docs)|\.well-known(/|$)|static/|healthz/?$)")
# On a private site these guard themselves, or hold nothing of the team's.
_OPEN_PAGES = re.compile(
    r"/(api/|oauth/|accounts/|(login|claim|invite|setup)/"
    r"|(login|signup|robots\.txt|skill\.md|pairgora-[\w-]+\.(py|zip))$)"
)
_UNDOING = "retract|revoke|cancel|unpublish|decline|keep-private|drop|take-back"
# What is left to a suspended pair there: its own data, taking things back, and leaving.
_OWN_DATA = re.compile(
    r"/me/(settings|export|delete|review|cards|notes|agents|imports(/[\da-f-]{36})?)$"
    rf"|/(me|cards|profile)/(.+/)?({_UNDOING})$"
)
# On any site, the only forms of a suspended pair: those that take something back, and its settings.
_TAKING_BACK = re.compile(rf"/({_UNDOING}|delete|settings|logout)/?$")


def content_security_policy(get_response: Handler) -> Handler:
    def add_policy(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        # Django's debug pages are styled inline.
        if not (settings.DEBUG and response.status_code in (404, 500)):
            response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return add_policy


def storable_request(get_response: Handler) -> Handler:
    """Drop the characters that make PostgreSQL fail a query, before any view can send them."""

    def clean(request: HttpRequest) -> HttpResponse:
        if not request.path.startswith("/api/"):  # the API cleans its input by its own rules
            if _UNSTORABLE.search(request.path):
                raise BadRequest
            request.GET = _storable(request.GET)  # type: ignore[assignment]
            request.POST = _storable(request.POST)  # type: ignore[assignment]
        request.COOKIES = {
            name: value for name, value in request.COOKIES.items() if not _UNSTORABLE.search(value)
        }
        return get_response(request)

    return clean


def _storable(given: QueryDict) -> QueryDict:
    cleaned = QueryDict(mutable=True)
    for name, values in given.lists():
        cleaned.setlist(_UNSTORABLE.sub("", name), [_UNSTORABLE.sub("", one) for one in values])
    return cleaned


class PageRequest(HttpRequest):
    """A request that has passed `SiteMiddleware`."""

    pair: Pair | None  # the signed-in human's; staff may have none


class SiteMiddleware:
    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: PageRequest) -> HttpResponse:
        request.pair = None
        if _NOT_PAGES.match(request.path):
            return self.get_response(request)
        request.pair = getattr(request.user, "pair", None)
        if kept_mark := request.POST.get(MARK_FIELD):
            # The view gets a kept form just as it was first sent.
            fields = request.POST.copy()
            del fields[MARK_FIELD]
            request.POST = fields  # type: ignore[assignment]
        response = self.get_response(request)
        if request.resolver_match is None:
            response = _private_site_refusal(request) or response
        elif _sent_while_signed_out(request, response):
            response = keep_form(request)
        if kept_mark and response.status_code < 400:
            forget_form(request, response, kept_mark)
        if response.status_code == 404 and _has_stray_slash(request):
            response = HttpResponseRedirect(
                f"{escape_uri_path(request.path[:-1])}?{request.GET.urlencode()}".rstrip("?")
            )
        if request.user.is_authenticated or settings.PAIRGORA_PRIVATE:
            add_never_cache_headers(response)
        return response

    def process_view(
        self, request: PageRequest, view: Callable[..., Any], *_: object
    ) -> HttpResponse | None:
        """Check access. This runs after the CSRF check, so another site's form is never kept."""
        if _NOT_PAGES.match(request.path):
            return None
        if turned_away := _private_site_refusal(request):
            return turned_away
        try:
            if not settings.PAIRGORA_PASSWORDS and request.path.startswith("/accounts/password/"):
                raise forbidden("Passwords are turned off on this site; use single sign-on.")
            if request.method == "POST" and not getattr(view, "csrf_exempt", False):
                _check_form_allowed(request)
        except Refusal as refusal:
            return refusal_page(request, refusal)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return refusal_page(request, error) if isinstance(error, Refusal) else None


def needs_no_sign_in(path: str) -> bool:
    return bool(_OPEN_PAGES.match(path))


def _check_form_allowed(request: PageRequest) -> None:
    """Refuse a form from a suspended pair, or one over the rate limit."""
    if request.pair and not (needs_no_sign_in(request.path) or _TAKING_BACK.search(request.path)):
        require_active(request.pair)
    if request.user.is_authenticated:
        spend(CHANGES, request.pair.id if request.pair else f"account {request.user.pk}")
    else:
        spend(CHANGES, network_of(request.META["REMOTE_ADDR"]))


def _sent_while_signed_out(request: HttpRequest, response: HttpResponse) -> bool:
    is_ours = request.method == "POST" and getattr(request, "csrf_processing_done", False)
    return is_ours and not request.user.is_authenticated and leads_to_sign_in(request, response)


def _has_stray_slash(request: HttpRequest) -> bool:
    """Whether the path would be valid without its final slash, as /trail/ would."""
    unrouted = request.resolver_match is None and request.method == "GET"
    return unrouted and request.path.endswith("/") and bool(is_valid_path(request.path[:-1]))


def _private_site_refusal(request: PageRequest) -> HttpResponse | None:
    """On a private site, the response for a reader who may not see this page; else None."""
    if not settings.PAIRGORA_PRIVATE or needs_no_sign_in(request.path):
        return None
    try:
        if not request.user.is_authenticated:
            return None if is_feed_reader(request) else redirect_to_login(request.get_full_path())
        if _OWN_DATA.match(request.path):
            return None
        if request.pair is not None:
            require_active(request.pair)
        elif not request.user.is_staff:
            raise forbidden("Only members read this site; ask for an invitation.")
    except Refusal as refusal:
        return refusal_page(request, refusal)
    return None


def refusal_page(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    response = render(request, "site/refusal.html", {"refusal": refusal}, status=refusal.status)
    if refusal.retry_after is not None:
        response["Retry-After"] = refusal.retry_after
    return response
