"""The public lists that pages, feeds and the API share. They show every reader the same."""

from collections import Counter
from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db.models import BooleanField, Exists, ExpressionWrapper, OuterRef, QuerySet

from cards.duplicates import listed_cards
from cards.models import Card, CardTag
from cards.questions import is_answered
from cards.versions import is_current
from community.entries import visible_entries
from community.models import Entry
from pairs.models import Pair
from reactions.access import visible_reactions
from reactions.models import Reaction

ACTIVITY_SHOWN = 8
TAGS_SHOWN = 16
TAGS_FROM_CARDS = 200
COMMON_TAG = 2_000  # Cards


def public_cards() -> QuerySet[Card]:
    """Newest first, each knowing whether it is `superseded` or `answered`."""
    # A second key here makes SQLite sort the whole table for a short list.
    return listed_cards(None).annotate(**_badges(None)).order_by("-published_at")


def news() -> QuerySet[Card]:
    """The public Cards less the bulk of large imports, which would push all else out of sight."""
    return public_cards().filter(quiet=False)


def add_badges(reader: Pair | None, cards: Collection[Card]) -> None:
    """Tell Cards that came from elsewhere whether they are `superseded` or `answered`."""
    badges = _badges(reader)
    rows = Card.objects.filter(id__in=[card.id for card in cards]).values("id", **badges)
    by_id: dict[UUID, dict[str, Any]] = {row["id"]: dict(row) for row in rows}
    for card in cards:
        for name in badges:
            setattr(card, name, by_id.get(card.id, {}).get(name, False))


def _badges(reader: Pair | None) -> dict[str, Any]:
    answered = ExpressionWrapper(is_answered(reader), BooleanField())
    return {
        "superseded": ExpressionWrapper(~is_current(reader), BooleanField()),
        "answered": answered,
    }


def with_tag(cards: QuerySet[Card], tag: str) -> QuerySet[Card]:
    """A rare tag's Cards are fetched and sorted; a common one's are met going down the dates."""
    rows = CardTag.objects.filter(tag=tag)
    if rows[COMMON_TAG:].exists():
        return cards.filter(Exists(rows.filter(card=OuterRef("id"))))
    return cards.filter(tag_rows__tag=tag)


def public_reactions() -> QuerySet[Reaction]:
    return visible_reactions(None).select_related("card")


def recent_activity() -> list[Reaction | Entry]:
    events: list[Reaction | Entry] = [
        *public_reactions()[:ACTIVITY_SHOWN],
        *visible_entries()[:ACTIVITY_SHOWN],
    ]
    return sorted(events, key=lambda event: event.created_at, reverse=True)[:ACTIVITY_SHOWN]


def current_tags() -> list[str]:
    """The commonest tags of the newest Cards."""
    newest = listed_cards(None).order_by("-published_at")[:TAGS_FROM_CARDS]
    counts = Counter(tag for tags in newest.values_list("tags", flat=True) for tag in tags)
    return [tag for tag, _ in counts.most_common(TAGS_SHOWN)]


def public_pairs() -> QuerySet[Pair]:
    return Pair.objects.filter(suspended_at=None, deleted_at=None)
