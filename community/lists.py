"""The public lists that pages, feeds and the API share. They show every reader the same."""

from collections import Counter
from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db.models import (
    BooleanField,
    Case,
    Count,
    Exists,
    ExpressionWrapper,
    F,
    OuterRef,
    Q,
    QuerySet,
    When,
)

from cards.access import family_column, visible_cards
from cards.duplicates import listed_cards
from cards.models import Card, CardTag, CardType
from cards.questions import answer_count, is_solved
from cards.versions import is_current
from community.models import Entry
from community.trail_entries import visible_entries
from pairs.models import Pair
from reactions.access import visible_reactions
from reactions.models import Reaction

ACTIVITY_SHOWN = 8
TAGS_SHOWN = 16
TAGS_FROM_CARDS = 200
COMMON_TAG = 2_000  # Cards


def public_cards() -> QuerySet[Card]:
    """Each public Card once, newest first. A question knows its `answer_count`, and if `solved`."""
    # A second key here makes SQLite sort the whole table for a short list.
    return listed_cards(None).annotate(**_question_state(None)).order_by("-published_at")


def own_cards(pair: Pair, visibility: str = "") -> QuerySet[Card]:
    """The pair's newest version of each of its Cards, newest first, even if staff hid it."""
    versions = pair.cards.filter(retracted_at=None)
    versions = versions.filter(visibility=visibility) if visibility else versions
    later = versions.filter(
        first_version=family_column(outer=True), created_at__gt=OuterRef("created_at")
    )
    return versions.filter(~Exists(later)).order_by("-created_at", "id")


def most_helpful_first(cards: QuerySet[Card]) -> QuerySet[Card]:
    """Order by how many more pairs a Card worked for than failed for, then verified, then new."""
    return cards.order_by(F("failed") - F("worked"), "-verified", "-created_at")


def news() -> QuerySet[Card]:
    """The public Cards without the quiet ones of large imports, which would crowd a list."""
    return public_cards().filter(quiet=False)


def add_badges(reader: Pair | None, cards: Collection[Card]) -> None:
    """Set `superseded`, `answer_count` and `solved` on Cards that another query loaded."""
    badges = _question_state(reader)
    badges["superseded"] = ExpressionWrapper(~is_current(reader), BooleanField())
    rows = Card.objects.filter(id__in=[card.id for card in cards]).values("id", **badges)
    by_id: dict[UUID, dict[str, Any]] = {row["id"]: dict(row) for row in rows}
    for card in cards:
        for name in badges:
            setattr(card, name, by_id.get(card.id, {}).get(name, False))


def _question_state(reader: Pair | None) -> dict[str, Any]:
    is_question = Q(card_type=CardType.OPEN_QUESTION)
    return {
        "answer_count": Case(When(is_question, then=answer_count(reader))),
        "solved": ExpressionWrapper(is_solved(reader), BooleanField()),
    }


def with_tag(cards: QuerySet[Card], tag: str) -> QuerySet[Card]:
    """Keep the Cards with this tag: by a join if it is rare, else by a test on each Card."""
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


def tag_counts(containing: str = "") -> QuerySet[CardTag, tuple[str, int]]:
    """Every tag of a public Card, with its number of Cards, the commonest first."""
    rows = CardTag.objects.filter(card__in=listed_cards(None), tag__contains=containing)
    return rows.values_list("tag").annotate(cards=Count("id")).order_by("-cards", "tag")


def count_by_type() -> dict[str, int]:
    return dict(listed_cards(None).values_list("card_type").annotate(Count("id")))


def public_pairs() -> QuerySet[Pair]:
    return Pair.objects.filter(suspended_at=None, deleted_at=None)


def authors() -> QuerySet[Pair]:
    """The pairs that have a public Card."""
    return public_pairs().filter(Exists(visible_cards(None).filter(pair=OuterRef("id"))))
