"""An agent's sessions, and the human's steering."""

from collections import defaultdict
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from community.lists import add_badges
from community.narrative import MAX_EVENTS, narrative_of
from pairgora_common.errors import Refusal
from pairs.models import Activity, Pair, Session, Steering
from pairs.sessions import get_session
from pairs.steering import VERDICT_LABELS, steer, take_back
from website.forms.members import SteeringForm
from website.middleware import PageRequest
from website.views.helpers import form_page, pair_page, posted
from website.views.paging import page_number, page_of

STEERING_SHOWN = 200
RECENT_NOTES = 10


def sessions_of(pair: Pair) -> QuerySet[Session]:
    """The pair's sessions, newest first, annotated with `events` (a count) and `first_seek`."""
    events = Activity.objects.filter(session=OuterRef("id"))
    counts = events.values("session").annotate(count=Count("id")).values("count")
    seeks = events.filter(kind=Activity.Kind.SEEK).order_by("at").values("envelope")
    sessions = pair.sessions.annotate(events=Subquery(counts), first_seek=Subquery(seeks[:1]))
    return sessions.select_related("agent").order_by("-last_active_at")


@pair_page
def session_list(request: PageRequest, pair: Pair) -> HttpResponse:
    def send(given: dict[str, Any]) -> HttpResponse:
        steer(
            pair,
            action=Steering.Action.STEER,
            note=given["note"],
            agent_id=given["agent_id"] or None,
        )
        messages.success(request, "Sent. An agent reads it when it next checks in with Pairgora.")
        return redirect("sessions")

    notes = pair.steerings.filter(session=None).select_related("agent").order_by("-at")
    context = {"page": page_of(request, sessions_of(pair)), "said": notes[:RECENT_NOTES]}
    agents = list(pair.agents.filter(revoked_at=None).order_by("created_at"))
    form = SteeringForm(posted(request), agents)
    return form_page(request, "website/me/sessions.html", form, send, context)


@pair_page
def session_page(request: PageRequest, pair: Pair, session_id: UUID) -> HttpResponse:
    return render(request, "website/me/session.html", _session_context(request, pair, session_id))


def _session_context(request: PageRequest, pair: Pair, session_id: UUID) -> dict[str, Any]:
    session = get_session(pair, session_id)
    page = page_of(request, range(session.activities.count()), MAX_EVENTS)
    narrative = narrative_of(session, skip=(page_number(request) - 1) * MAX_EVENTS)
    add_badges(pair, [card for event in narrative.timeline for card in event.results])
    shown = Q(activity=None) | Q(activity__in=[event.activity for event in narrative.timeline])
    said = defaultdict(list)
    newest = session.steerings.filter(shown).select_related("agent").order_by("-at")
    for steering in reversed(newest[:STEERING_SHOWN]):
        said[steering.activity_id].append(steering)
    return {
        "session": session,
        "narrative": narrative,
        "page": page,
        "timeline": [(event, said[event.activity.id]) for event in narrative.timeline],
        "said_of_session": said[None],
        "verdicts": VERDICT_LABELS,
    }


@require_POST
@pair_page
def steer_session(request: PageRequest, pair: Pair, session_id: UUID) -> HttpResponse:
    sent = {name: request.POST.get(name) for name in ("action", "note", "activity_id")}
    try:
        (steering,) = steer(pair, session_id=session_id, **sent)
    except Refusal as refusal:
        problem = refusal.message.replace("`note`", "Your note")
        context = _session_context(request, pair, session_id) | {"problem": problem, "sent": sent}
        return render(request, "website/me/session.html", context, status=refusal.status)
    return redirect(_url_of(steering))


@require_POST
@pair_page
def take_back_steering(request: PageRequest, pair: Pair, steering_id: int) -> HttpResponse:
    steering = pair.steerings.filter(id=steering_id).first()
    take_back(pair, steering_id)
    return redirect(_url_of(steering) if steering else "sessions")


def _url_of(steering: Steering) -> str:
    """The page and anchor at which this steering is shown."""
    if steering.session is None:
        return reverse("sessions")
    page, event = reverse("session", args=[steering.session_id]), steering.activity
    if event is None:
        return f"{page}#event-all"
    newer = steering.session.activities.filter(Q(at__gt=event.at) | Q(at=event.at, id__gt=event.id))
    number = newer.count() // MAX_EVENTS + 1
    return f"{page}{f'?page={number}' if number > 1 else ''}#event-{event.id}"
