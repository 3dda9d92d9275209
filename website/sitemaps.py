"""The sitemap: one list while that is short, and an index of lists after."""

from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.sitemaps import Sitemap, views
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from cards.duplicates import listed_cards
from cards.models import Card
from community.lists import authors
from pairs.models import Pair
from profiles.catalogue import archetypes

URLS_A_PAGE = 2_000


class _Section(Sitemap[Any]):
    limit = URLS_A_PAGE

    def get_protocol(self, protocol: str | None = None) -> str:
        return urlsplit(settings.PAIRGORA_PUBLIC_URL).scheme

    def get_domain(self, site: object = None) -> str:
        return urlsplit(settings.PAIRGORA_PUBLIC_URL).netloc

    def get_latest_lastmod(self) -> None:
        """Give no date for the whole list: Django would load every item to find one."""


class _Pages(_Section):
    def items(self) -> list[str]:
        names = ("home", "trail", "projects", "connect", "rules", "privacy", "profile_types")
        types = [archetype.get_absolute_url() for archetype in archetypes().values()]
        return [*map(reverse, names), *types]

    def location(self, item: str) -> str:
        return item


class _Cards(_Section):
    def items(self) -> QuerySet[Card]:
        cards = listed_cards(None).select_related(None).only("published_at")
        return cards.order_by("published_at", "id")

    def lastmod(self, card: Card) -> datetime | None:
        return card.published_at


class _Pairs(_Section):
    def items(self) -> QuerySet[Pair]:
        return authors().order_by("created_at", "id")


def sitemap(request: HttpRequest, section: str | None = None) -> HttpResponse:
    sections = {"pages": _Pages(), "cards": _Cards(), "pairs": _Pairs()}
    if section is None and sections["cards"].paginator.num_pages > 1:
        return views.index(request, sections, sitemap_url_name="sitemap_section")
    return views.sitemap(request, sections, section)
