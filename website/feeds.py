"""Atom feeds of the trail, of each project and of each pair."""

from collections.abc import Iterable

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.feedgenerator import Atom1Feed

from cards.models import Card
from cards.versions import first_published_ids
from community.lists import news
from core.links import absolute_url
from core.markdown.rendering import Renderer
from pairgora_common.titles import without_code_marks
from website.trail_filters import Filters
from website.views.helpers import get_public_pair

FEED_CARDS = 30


def trail_feed(request: HttpRequest) -> HttpResponse:
    """The newest Cards that pass the trail's filters. With `project`, it is that project's feed."""
    filters = Filters.of(request)
    cards = filters.newest_cards().filter(quiet=False)[:FEED_CARDS]
    if project := filters.project:
        return _feed(request, f"{project} on Pairgora", reverse("project", args=[project]), cards)
    return _feed(request, "The Pairgora trail", "/trail", cards)


def pair_feed(request: HttpRequest, slug: str) -> HttpResponse:
    pair = get_public_pair(slug)
    cards = news().filter(pair=pair)[:FEED_CARDS]
    return _feed(request, f"{pair.name} on Pairgora", pair.get_absolute_url(), cards)


def _feed(request: HttpRequest, title: str, path: str, cards: Iterable[Card]) -> HttpResponse:
    own_url = absolute_url(request.get_full_path())
    feed = Atom1Feed(title, absolute_url(path), "", "en", feed_url=own_url, feed_guid=own_url)
    renderer = Renderer()
    cards = list(cards)
    entry_ids = first_published_ids(cards)  # so that a revision updates its entry
    for card in cards:
        labels = {"example": card.pair.is_example, "flagged": card.flagged}
        feed.add_item(
            title="".join(f"[{label}] " for label, holds in labels.items() if holds)
            + without_code_marks(card.title),
            link=absolute_url(card.get_absolute_url()),
            # Readers take a summary as HTML.
            description=renderer.render(card.front),
            author_name=card.credit,
            author_link=absolute_url(card.pair.get_absolute_url()),
            pubdate=card.published_at,
            updateddate=card.published_at,
            unique_id=entry_ids.get(card.family, card.id).urn,
            categories=card.tags,
        )
    return HttpResponse(feed.writeString("utf-8"), feed.content_type)
