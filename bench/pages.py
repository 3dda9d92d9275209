"""What pages cost as the trail grows, and with hostile Markdown: python -m bench.pages"""

import argparse
import os
import tempfile
import time
from datetime import timedelta

from pairgora.prepare import prepare_site
from tests.support.hostile_markdown import HOSTILE

SMALL = 1_000
PATHS = (
    "/",
    "/trail",
    "/trail?type=method&page=5",
    "/trail?verified=1",
    "/trail?tag=common",
    "/trail?tag=rare-7",
    "/trail?sort=helpful",
    "/tags",
    "/trail/feed",
    "/pairs/author",
    "/me",
    "/me/cards",
)


def add_cards(start: int, stop: int) -> None:
    """All by one pair, the worst case for its own pages. One in a thousand is verified."""
    from django.utils import timezone

    from cards.models import Card, CardTag, CardType
    from pairs.models import Pair

    pair, now = Pair.objects.get(), timezone.now()
    for first in range(start, stop, SMALL):
        cards = Card.objects.bulk_create(
            Card(
                pair=pair,
                card_type=CardType.values[number % len(CardType.values)],
                front=f"Case {number} broke. " + "This is how we found out why. " * 10,
                form_fields={"fix": "Do it this way. " * 50},
                tags=["common", f"rare-{number % 500}"],
                unsourced=False,
                verified=number % 1000 == 0,
                visibility="public",
                published_at=now - timedelta(minutes=number),
            )
            for number in range(first, first + SMALL)
        )
        CardTag.objects.bulk_create(CardTag(card=c, tag=tag) for c in cards for tag in c.tags)


def page_costs() -> dict[str, float]:
    """Processor seconds for each page, the least of five."""
    from django.contrib.auth.models import User
    from django.test import Client

    browser = Client(headers={"Host": "localhost"})
    browser.force_login(User.objects.get())

    def cost(path: str) -> float:
        started = time.thread_time()
        assert browser.get(path).status_code == 200
        return time.thread_time() - started

    return {path: min(cost(path) for _ in range(5)) for path in PATHS}


def markdown_cost(text: str) -> float:
    from core.markdown.rendering import Renderer
    from pairgora_common.card_schema import MAX_FORM_FIELDS

    page, started = Renderer(), time.thread_time()
    for _ in range(MAX_FORM_FIELDS):
        page.render(text)
    return time.thread_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cards", type=int, default=100_000)
    large = parser.parse_args().cards
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(PAIRGORA_DATA_DIR=folder, DATABASE_URL="", PAIRGORA_LOG_LEVEL="error")
        prepare_site(create=True)
        from pairs.accounts import register_pair

        register_pair("Author")
        add_cards(0, SMALL)
        before = page_costs()
        add_cards(SMALL, large)
        print(f"{'Page':28}{SMALL:>9,}{large:>11,}  ratio")
        for path, after in page_costs().items():
            small_ms, large_ms = before[path] * 1000, after * 1000
            print(f"{path:28}{small_ms:6.0f} ms{large_ms:8.0f} ms{large_ms / small_ms:7.1f}")
        seconds, name = max((markdown_cost(text), name) for name, text in HOSTILE.items())
        print(f"The slowest of {len(HOSTILE)} hostile pages of Markdown ({name}): {seconds:.2f} s")


if __name__ == "__main__":
    main()
