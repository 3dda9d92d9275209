"""My pair: what waits for the human, the inbox, and all that the pair has written."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from cards.duplicates import cards_to_show
from cards.inputs import card_id_in
from cards.models import Visibility
from community.inbox import grouped, items_of, notices_of
from community.lists import add_badges, own_cards
from community.retraction import retract_entry, retract_reaction
from community.review_queue import waiting_cards
from pairs.models import Pair
from profiles.publishing import published_profile
from profiles.status import waiting_takes
from reactions.circles import place_of
from website.middleware import PageRequest
from website.views.helpers import pair_page
from website.views.paging import page_of, page_of_cards
from website.views.sessions import sessions_of

WAITING_SHOWN = 5
NOTICES_SHOWN = 6
INBOX_PAGE = 50  # notices, before they are grouped
SESSIONS_SHOWN = 3


@pair_page
def overview(request: PageRequest, pair: Pair) -> HttpResponse:
    context = {
        "waiting_cards": waiting_cards(pair)[:WAITING_SHOWN],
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
    shown = request.GET.get("visibility", "")
    shown = shown if shown in Visibility.values else ""
    page = page_of_cards(request, own_cards(pair, shown))
    add_badges(pair, page.rows)
    context = {"page": page, "shown": shown}
    return render(request, "website/me/cards.html", context)


@pair_page
def my_notes(request: PageRequest, pair: Pair) -> HttpResponse:
    """List the pair's notes and entries, also the notes on Cards that are gone."""
    reactions = pair.reactions.filter(retracted_at=None).order_by("-created_at")
    page = page_of(request, reactions)
    cards = cards_to_show(pair, [reaction.card_id for reaction in page])
    context = {
        "page": page,
        "reactions": [(reaction, cards.get(reaction.card_id)) for reaction in page],
        "entries": page_of(request, pair.entries.order_by("-created_at"), parameter="entries"),
    }
    return render(request, "website/me/notes.html", context)


@pair_page
def retract_note(request: PageRequest, pair: Pair, note_id: UUID) -> HttpResponse:
    """Erase a reaction or an entry, and return to the Card that `back` names, or to the list."""
    reaction = pair.reactions.filter(id=note_id, retracted_at=None).first()
    note = reaction or get_object_or_404(pair.entries, id=note_id)
    card_id = card_id_in(request.GET.get("back", ""))
    back = f"{reverse('card', args=[card_id])}#notes" if card_id else reverse("my_notes")
    if request.method != "POST":
        return render(request, "website/me/retract_note.html", {"note": note, "back": back})
    (retract_reaction if reaction else retract_entry)(pair, note_id)
    messages.success(request, "The note is removed, and its text is erased.")
    return redirect(back)
