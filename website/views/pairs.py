"""A pair's public page."""

from django.http import HttpResponse
from django.shortcuts import render

from community.lists import public_cards, public_reactions
from community.trail_entries import visible_entries
from profiles.publishing import published_profile
from reactions.circles import place_of, standing_row
from reactions.standing import may_vouch
from website.middleware import PageRequest
from website.views.helpers import get_public_pair
from website.views.paging import page_of, page_of_cards

CARDS_SHOWN = 12
NOTES_SHOWN = 10


def pair_trail(request: PageRequest, slug: str) -> HttpResponse:
    pair = get_public_pair(slug)
    reader = request.pair
    context = {
        "pair": pair,
        "has_standing": place_of(pair) is not None,
        "may_vouch": reader
        and may_vouch(reader)
        and not pair.is_guest
        and standing_row(pair.id) is None,
        "profile": published_profile(pair),
        "cards": page_of_cards(request, public_cards().filter(pair=pair), CARDS_SHOWN),
        "reactions": page_of(request, public_reactions().filter(pair=pair), NOTES_SHOWN, "notes"),
        "entries": page_of(request, visible_entries().filter(pair=pair), NOTES_SHOWN, "entries"),
    }
    return render(request, "website/pair.html", context)
