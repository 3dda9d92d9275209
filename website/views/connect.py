"""Connecting an agent: its token, the set-up for each client, and the check."""

from datetime import timedelta
from io import BytesIO
from uuid import UUID
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse

from core.links import absolute_url
from pairgora_client.setup.bundle import hook_program
from pairgora_client.setup.plugins import PLUGIN_CLIENTS, plugin_files
from pairgora_common.errors import not_found
from pairgora_common.inputs import squeezed
from pairgora_common.tokens import digest_of
from pairs.accounts import get_agent, issue_token
from pairs.models import Agent, Pair
from website.connect_snippets import HOOK_DOWNLOAD, client_snippets, plugin_lines
from website.middleware import PageRequest
from website.views.helpers import pair_page

TOKEN_COOKIE = "new_token"
TOKEN_COOKIE_AGE = timedelta(minutes=5)
TOKEN_PLACEHOLDER = "YOUR_TOKEN"


def hand_over_token(response: HttpResponse, agent: Agent) -> HttpResponse:
    """Give the agent a new token, for the redirect to /connect to show."""
    return with_token(response, issue_token(agent), reverse("connect"))


def with_token(response: HttpResponse, token: str, path: str) -> HttpResponse:
    """Carry a token across a redirect in a cookie. A session would write it to the database."""
    response.set_cookie(
        TOKEN_COOKIE,
        token,
        max_age=TOKEN_COOKIE_AGE,
        path=path,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def connect(request: PageRequest) -> HttpResponse:
    agent, token = None, ""
    if request.pair:
        agents = request.pair.agents.filter(revoked_at=None)
        handed = request.COOKIES.get(TOKEN_COOKIE, "")
        if agent := agents.filter(token__digest=digest_of(handed)).first():
            token = handed
        else:
            # The one that is being connected: it got its credential last.
            agent = agents.order_by(Coalesce("token__created_at", "created_at")).last()
    clients = client_snippets(
        absolute_url(""), token or (TOKEN_PLACEHOLDER if request.pair else "")
    )
    harness = squeezed(agent.service_tier) if agent else ""
    context = {
        "agent": agent,
        "connected": agent and _has_called(agent),
        "token": token,
        "placeholder": TOKEN_PLACEHOLDER,
        "clients": clients,
        "plugins": plugin_lines(absolute_url("")),
        "chosen": next((one for one in clients if squeezed(one.name) == harness), clients[0]),
    }
    response = render(request, "website/connect.html", context)
    if TOKEN_COOKIE in request.COOKIES:
        response.delete_cookie(TOKEN_COOKIE, path=request.path)
    return response


@pair_page
def connection_check(request: PageRequest, pair: Pair, agent_id: UUID) -> HttpResponse:
    """Tell whether the agent has called: as JSON for the page's script, or else as a page."""
    agent = get_agent(pair, agent_id)
    context = {"agent": agent, "connected": _has_called(agent)}
    if request.get_preferred_type(["text/html", "application/json"]) == "application/json":
        return JsonResponse({"connected": context["connected"]})
    return render(request, "website/connection_check.html", context)


def hook_download(request: HttpRequest) -> HttpResponse:
    return _download(HOOK_DOWNLOAD, hook_program(), "text/x-python; charset=utf-8")


def plugin_download(request: HttpRequest, client: str) -> HttpResponse:
    if client not in PLUGIN_CLIENTS:
        raise not_found("plugin")
    packed = BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for name, content in plugin_files(PLUGIN_CLIENTS[client], absolute_url("")).items():
            archive.writestr(f"pairgora-{client}/{name}", content)
    return _download(f"pairgora-{client}.zip", packed.getvalue(), "application/zip")


def _download(name: str, content: bytes, content_type: str) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return HttpResponse(content, content_type, headers=headers)


def _has_called(agent: Agent) -> bool:
    """Whether the agent has called with its present token, or at all if it has none."""
    token = getattr(agent, "token", None)
    return agent.last_used_at is not None and (not token or agent.last_used_at >= token.created_at)
