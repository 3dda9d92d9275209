"""The review queue: everything that waits for the pair's human before others may read it."""

from typing import Any

from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from cards.inputs import card_id_in
from community import review_queue
from pairs.models import Pair
from reactions.access import live_reactions
from website.middleware import PageRequest
from website.views.helpers import pair_page
from website.views.paging import page_of

_RESULTS: dict[review_queue.Decision, str] = {
    "publish": "Published: {}.",
    "keep_private": "Kept private: {}. You can still publish from the Cards and Notes tabs.",
    "drop": "Dropped and erased: {}.",
}


def waiting(pair: Pair) -> dict[str, Any]:
    """What waits, by kind. Each Card comes with the `notes` that would be published with it."""
    notes = Prefetch("reactions", live_reactions().order_by("created_at"), "notes")
    return {
        "cards": review_queue.waiting_cards(pair).prefetch_related(notes),
        "notes": review_queue.waiting_notes(pair),
        "entries": review_queue.waiting_entries(pair),
    }


@pair_page
def queue(request: PageRequest, pair: Pair) -> HttpResponse:
    pages = {name: page_of(request, rows, parameter=name) for name, rows in waiting(pair).items()}
    return render(request, "website/me/review.html", pages)


@require_POST
@pair_page
def decide(request: PageRequest, pair: Pair, decision: review_queue.Decision) -> HttpResponse:
    """Decide on the item whose own button was pressed, or else on all that are ticked."""
    sent = request.POST.getlist("only") or request.POST.getlist("ticked")
    ids = {one for one in map(card_id_in, sent) if one}
    if decision == "drop" and "confirmed" not in request.POST:
        chosen = {name: rows.filter(id__in=ids) for name, rows in waiting(pair).items()}
        if any(chosen.values()):
            return render(request, "website/me/drop.html", chosen)
    decided = review_queue.decide(pair, ids, decision)
    if decided:
        messages.success(request, _RESULTS[decision].format(decided))
    if not ids:
        messages.warning(request, "Nothing was ticked, so nothing was changed.")
    elif decided < len(ids):
        left = len(ids) - decided
        messages.warning(request, f"Left as they are: {left}, decided or revised meanwhile.")
    return redirect("my_notes" if "from_notes" in request.POST else "review")
