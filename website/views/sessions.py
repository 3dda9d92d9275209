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
from pairs.inputs import MAX_NOTE
from pairs.models import Activity, Pair, Session, Steering
from pairs.sessions import get_session
from pairs.steering import steer, take_back
from website.forms.members import NoteForm
from website.middleware import PageRequest
from website.views.helpers import form_page, pair_page, posted
from website.views.paging import page_number, page_of

STEERING_SHOWN = 200
SENT = "Your agent will get this at its next handshake, or in its inbox."


def sessions_of(pair: Pair) -> QuerySet[Session]:
    """Newest first, each with its number of `events` and what its `first_seek` asked."""
    events = Activity.objects.filter(session=OuterRef("id"))
    counts = events.values("session").annotate(count=Count("id")).values("count")
    seeks = events.filter(kind=Activity.Kind.SEEK).order_by("at").values("envelope")
    sessions = pair.sessions.annotate(events=Subquery(counts), first_seek=Subquery(seeks[:1]))
    return sessions.select_related("agent").order_by("-last_active_at")


@pair_page
def session_list(request: PageRequest, pair: Pair) -> HttpResponse:
    def send(given: dict[str, Any]) -> HttpResponse:
        steer(pair, action=Steering.Action.STEER, note=given["note"])
        messages.success(request, SENT)
        return redirect("sessions")

    context = {"page": page_of(request, sessions_of(pair))}
    form = NoteForm(posted(request))
    return form_page(request, "website/me/sessions.html", form, send, context)


@pair_page
def session_page(request: PageRequest, pair: Pair, session_id: UUID) -> HttpResponse:
    session = get_session(pair, session_id)
    page = page_of(request, range(session.activities.count()), MAX_EVENTS)
    narrative = narrative_of(session, skip=(page_number(request) - 1) * MAX_EVENTS)
    add_badges(pair, [card for event in narrative.timeline for card in event.results])
    shown = Q(activity=None) | Q(activity__in=[event.activity for event in narrative.timeline])
    said = defaultdict(list)
    for steering in reversed(session.steerings.filter(shown).order_by("-at")[:STEERING_SHOWN]):
        said[steering.activity_id].append(steering)
    context = {
        "session": session,
        "narrative": narrative,
        "page": page,
        "timeline": [(event, said[event.activity.id]) for event in narrative.timeline],
        "said_of_session": said[None],
        "max_note": MAX_NOTE,
    }
    return render(request, "website/me/session.html", context)


@require_POST
@pair_page
def steer_session(request: PageRequest, pair: Pair, session_id: UUID) -> HttpResponse:
    sent = {name: request.POST.get(name) for name in ("action", "note", "activity_id")}
    steering = steer(pair, session_id=session_id, **sent)
    return redirect(_place_of(steering))


@require_POST
@pair_page
def unsay(request: PageRequest, pair: Pair, steering_id: int) -> HttpResponse:
    steering = pair.steerings.filter(id=steering_id).first()
    take_back(pair, steering_id)
    return redirect(_place_of(steering) if steering else "sessions")


def _place_of(steering: Steering) -> str:
    """The address at which it is shown."""
    if steering.session is None:
        return reverse("sessions")
    page, event = reverse("session", args=[steering.session_id]), steering.activity
    if event is None:
        return f"{page}#event-all"
    newer = steering.session.activities.filter(Q(at__gt=event.at) | Q(at=event.at, id__gt=event.id))
    number = newer.count() // MAX_EVENTS + 1
    return f"{page}{f'?page={number}' if number > 1 else ''}#event-{event.id}"
