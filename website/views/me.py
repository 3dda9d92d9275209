"""My pair: what waits for the human, the inbox, and all that the pair has written."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Prefetch, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from cards.access import visible_cards
from cards.models import Card, Visibility
from community.inbox import grouped, items_of, notices_of
from community.lists import add_badges
from community.withdrawal import retract_entry, retract_reaction
from pairs.models import Pair
from profiles.publishing import published_profile
from profiles.status import waiting_takes
from reactions.access import live_reactions
from reactions.circles import place_of
from website.middleware import PageRequest
from website.views.helpers import pair_page
from website.views.paging import page_of
from website.views.sessions import sessions_of

HELD_SHOWN = 3
PRIVATE_SHOWN = 3
NOTICES_SHOWN = 6
INBOX_PAGE = 50  # notices, before they are grouped
SESSIONS_SHOWN = 3


def _private_cards(pair: Pair, *, held: bool) -> QuerySet[Card]:
    # `held=` would be a bare column in the SQL, for which SQLite passes over the index.
    own = visible_cards(pair).filter(pair=pair, visibility=Visibility.PAIR, held__in=[held])
    notes = Prefetch("reactions", live_reactions().order_by("created_at"), "notes")
    return own.prefetch_related(notes).order_by("-created_at", "id")


@pair_page
def overview(request: PageRequest, pair: Pair) -> HttpResponse:
    held = _private_cards(pair, held=True).filter(import_row=None)  # an import waits as one thing
    context = {
        "held": page_of(request, held, HELD_SHOWN),
        "private": _private_cards(pair, held=False)[:PRIVATE_SHOWN],
        "takes": waiting_takes(pair),
        "items": grouped(items_of(notices_of(pair)[:INBOX_PAGE]))[:NOTICES_SHOWN],
        "sessions": sessions_of(pair)[:SESSIONS_SHOWN],
        "agents": pair.agents.filter(revoked_at=None).order_by("created_at"),
        "place": place_of(pair),
        "profile": published_profile(pair),
    }
    return render(request, "website/me/overview.html", context)


@pair_page
def inbox(request: PageRequest, pair: Pair) -> HttpResponse:
    page = page_of(request, notices_of(pair), INBOX_PAGE)
    items = grouped(items_of(notices_of(pair).filter(id__in=[notice.id for notice in page])))
    return render(request, "website/me/inbox.html", {"page": page, "items": items})


@pair_page
def my_cards(request: PageRequest, pair: Pair) -> HttpResponse:
    """Also lists Cards that staff hid, which their human may still retract."""
    cards = pair.cards.filter(retracted_at=None).order_by("-created_at", "id")
    shown = request.GET.get("visibility")
    if shown in Visibility.values:
        cards = cards.filter(visibility=shown)
    page = page_of(request, cards)
    add_badges(pair, page.rows)
    context = {"page": page, "shown": shown}
    return render(request, "website/me/cards.html", context)


@pair_page
def my_notes(request: PageRequest, pair: Pair) -> HttpResponse:
    """A note outlives the Card that it is on, so these are listed without that Card's text."""
    reactions = pair.reactions.filter(retracted_at=None).order_by("-created_at")
    page = page_of(request, reactions)
    cards = visible_cards(pair).in_bulk([reaction.card_id for reaction in page])
    context = {
        "page": page,
        "reactions": [(reaction, cards.get(reaction.card_id)) for reaction in page],
        "entries": page_of(request, pair.entries.order_by("-created_at"), parameter="entries"),
    }
    return render(request, "website/me/notes.html", context)


@pair_page
def retract_note(request: PageRequest, pair: Pair, note_id: UUID) -> HttpResponse:
    """Of a reaction or a trail entry."""
    reaction = pair.reactions.filter(id=note_id, retracted_at=None).first()
    note = reaction or get_object_or_404(pair.entries, id=note_id)
    if request.method != "POST":
        return render(request, "website/me/retract_note.html", {"note": note})
    (retract_reaction if reaction else retract_entry)(pair, note_id)
    messages.success(request, "The note is retracted, and its text is erased.")
    return redirect("my_notes")
