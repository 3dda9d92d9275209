"""A pair's agents and their tokens."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from pairgora_common.errors import conflict, not_found
from pairgora_common.tokens import digest_of
from pairs.accounts import add_agent, get_agent, rename_agent, revoke_agent
from pairs.models import Pair
from pairs.seek_tokens import make_seek_token
from website.forms.members import AgentNameForm, NamedAgentForm, SeekTokenForm
from website.middleware import PageRequest
from website.views.connect import TOKEN_COOKIE, hand_over_token, with_token
from website.views.helpers import confirm_page, form_page, pair_page, posted


@pair_page
def agent_list(request: PageRequest, pair: Pair) -> HttpResponse:
    def add(given: dict[str, Any]) -> HttpResponse:
        return hand_over_token(redirect("connect"), add_agent(pair, **given))

    agents = pair.agents.filter(revoked_at=None).select_related("token").order_by("created_at")
    form = NamedAgentForm(posted(request))
    context = {"agents": agents, "seek_tokens": pair.seek_tokens.order_by("created_at")}
    return form_page(request, "website/me/agents.html", form, add, context)


@pair_page
def rename(request: PageRequest, pair: Pair, agent_id: UUID) -> HttpResponse:
    agent = get_agent(pair, agent_id)

    def save(given: dict[str, Any]) -> HttpResponse:
        rename_agent(agent, given["name"])
        return redirect("agents")

    form = AgentNameForm(posted(request), initial={"name": agent.name})
    return form_page(request, "website/me/rename_agent.html", form, save, {"agent": agent})


@pair_page
def rotate(request: PageRequest, pair: Pair, agent_id: UUID) -> HttpResponse:
    agent = get_agent(pair, agent_id)
    if agent.oauth_client:
        raise conflict("This agent signs in with OAuth and has no token; revoke it instead.")
    if request.method == "POST":
        return hand_over_token(redirect("connect"), agent)
    return confirm_page(
        request,
        question=f"Replace the token of {agent}?",
        consequence="Its token stops working at once. The agent and its hook are shut out until "
        "you give them the new one, which the next page shows.",
        button="Replace the token",
        back=reverse("agents"),
    )


@pair_page
def revoke(request: PageRequest, pair: Pair, agent_id: UUID) -> HttpResponse:
    agent = get_agent(pair, agent_id)
    if request.method != "POST":
        consequence = "It is shut out at once and for good. Its Cards stay with your pair."
        return _confirm_revoking(request, str(agent), consequence)
    revoke_agent(agent)
    messages.success(request, "The agent is revoked. Its Cards stay with your pair.")
    return redirect("agents")


@pair_page
def add_seek_token(request: PageRequest, pair: Pair) -> HttpResponse:
    def add(given: dict[str, Any]) -> HttpResponse:
        token = make_seek_token(pair, given["name"], sees_private=given["sees_private"])
        return with_token(redirect(request.path), token, request.path)

    token = request.COOKIES.get(TOKEN_COOKIE, "")
    if request.method == "GET" and pair.seek_tokens.filter(digest=digest_of(token)).exists():
        response = render(request, "website/me/seek_token_made.html", {"token": token})
        response.delete_cookie(TOKEN_COOKIE, path=request.path)
        return response
    return form_page(request, "website/me/seek_token.html", SeekTokenForm(posted(request)), add)


@pair_page
def revoke_seek_token(request: PageRequest, pair: Pair, token_id: int) -> HttpResponse:
    token = pair.seek_tokens.filter(id=token_id).first()
    if token is None:
        raise not_found("token")
    if request.method != "POST":
        consequence = "Whatever uses this token is shut out at once and for good."
        return _confirm_revoking(request, f"“{token}”", consequence)
    token.delete()
    messages.success(request, "The token is revoked.")
    return redirect("agents")


def _confirm_revoking(request: PageRequest, what: str, consequence: str) -> HttpResponse:
    return confirm_page(
        request,
        question=f"Revoke {what}?",
        consequence=consequence,
        button="Revoke for good",
        back=reverse("agents"),
        danger=True,
    )
