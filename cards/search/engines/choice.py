"""The engine that the settings ask for."""

from functools import cache

from django.conf import settings

from cards.search.engines.embedded.engine import embedded_engine
from cards.search.engines.interface import Engine


def current_engine() -> Engine:
    return (
        _shared(settings.PAIRGORA_SEARCH_URL) if settings.PAIRGORA_SEARCH_URL else embedded_engine
    )


@cache
def _shared(url: str) -> Engine:
    # Only here, because the client is slow to import.
    from cards.search.engines.opensearch.engine import OpenSearchEngine

    return OpenSearchEngine(url)
