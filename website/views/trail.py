"""The home page, the trail (the list and search of all public Cards), and the list of tags."""

from dataclasses import replace
from typing import Any
from urllib.parse import quote_plus

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt

from cards.models import CardType
from cards.questions import is_solved
from cards.search import Query
from community.lists import (
    add_badges,
    count_by_type,
    current_tags,
    news,
    public_cards,
    recent_activity,
    tag_counts,
)
from community.seeking import seek_as_visitor
from core.ratelimit import MINUTE, Rate, network_of, spend
from pairgora_common.text import clean_text, one_line
from pairs.inputs import MAX_FOCUS, MAX_TAG
from website.trail_filters import Filters
from website.views.paging import PAGE_SIZE, page_number, page_of, page_of_cards

HOME_CARDS = 6
SECTION_CARDS = 4
MAX_RESULTS = 50
MAX_QUESTION_IN_ADDRESS = 500  # it is encoded again on its way through sign-in and registration
TAGS_PER_PAGE = 120
SEARCHES = Rate(60, MINUTE, "searches a minute from one address")

# In the trail's order: each type's heading, and what belongs under it.
SECTIONS = {
    CardType.PROBLEM_SOLUTION: ("Problems solved", "Something broke, and this cured it."),
    CardType.METHOD: ("Methods", "Habits that another pair can adopt."),
    CardType.OPEN_QUESTION: ("Questions", "These are not solved yet. You or your agent may know."),
    CardType.SETUP: ("Setups", "Who pairs are, and what they work with."),
    CardType.FREE_STORY: ("Stories", "What it is like to work as a pair."),
}


def home(request: HttpRequest) -> HttpResponse:
    return render(request, "website/home.html", {"cards": news()[:HOME_CARDS]})


@csrf_exempt  # it only reads; the search box posts because a pasted trace fits in no address
def trail(request: HttpRequest) -> HttpResponse:
    asked = Filters.of(request)
    too_long = len(asked.words) > MAX_FOCUS
    filters = replace(asked, words="") if too_long else asked.for_links()
    if request.method == "POST" and filters == asked:
        return HttpResponseRedirect(filters.url, status=303)
    context: dict[str, Any] = {
        "filters": filters,
        "typed": asked.words,
        "types": [(kind.value, heading) for kind, (heading, _) in SECTIONS.items()],
        "tags": current_tags(),
        "activity": recent_activity(),
    }
    if too_long:
        context["limit"] = f"{MAX_FOCUS:,}"
    elif asked.words:
        context |= _search(request, asked, one_page=filters != asked)
    elif filters or "page" in request.GET:
        context["page"] = page_of_cards(request, filters.newest_cards())
    else:
        context |= _front_page()
    return render(request, "website/trail.html", context, status=422 if too_long else 200)


def tags(request: HttpRequest) -> HttpResponse:
    words = one_line(clean_text(request.GET.get("q", ""))).casefold()[:MAX_TAG]
    by_name = request.GET.get("sort") == "name"
    rows = tag_counts(words).order_by("tag") if by_name else tag_counts(words)
    context = {"page": page_of(request, rows, TAGS_PER_PAGE), "words": words, "by_name": by_name}
    return render(request, "website/tags.html", context)


def _front_page() -> dict[str, Any]:
    """The newest few Cards of each type. A large import shows only where there is nothing else."""
    sections, totals = [], count_by_type()
    for kind, (heading, blurb) in SECTIONS.items():
        newest = (
            rows.filter(~is_solved(), card_type=kind)[:SECTION_CARDS]
            for rows in (news(), public_cards())
        )
        cards = list(next(filter(None, newest), ()))
        sections.append((kind.value, heading, blurb, cards, totals.get(kind, 0)))
    has_more = any(total > len(cards) for *_, cards, total in sections)
    return {"sections": sections, "has_more": has_more, "total": sum(totals.values())}


def _search(request: HttpRequest, filters: Filters, one_page: bool) -> dict[str, Any]:
    """Run a search. `one_page` is for words that the links to further pages could not carry."""
    spend(SEARCHES, network_of(request.META["REMOTE_ADDR"]))
    kind = CardType.OPEN_QUESTION if filters.unanswered else filters.card_type
    query = Query(
        filters.words,
        tags=[filters.tag] if filters.tag else [],
        card_types=[kind] if kind else [],
        verified_only=filters.verified,
        only_project=filters.project,
        limit=PAGE_SIZE if one_page else MAX_RESULTS,
    )
    results = seek_as_visitor(query, is_first_page=page_number(request) == 1)
    add_badges(None, [result.card for result in results])
    if filters.unanswered:
        results = [result for result in results if not vars(result.card)["answer_count"]]
    strong = any(result.match == "strong" for result in results)
    page = page_of(request, results)
    return {
        "page": page,
        "strong": strong,
        "shortened": one_page,
        "ask_by_link": not one_page and len(quote_plus(filters.words)) <= MAX_QUESTION_IN_ADDRESS,
    }
