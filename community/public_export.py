"""The public Cards as they leave the site, to be read offline or imported elsewhere."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NotRequired, cast
from uuid import UUID

from django.db.models import QuerySet
from typing_extensions import TypedDict

from cards.access import visible_cards
from cards.duplicates import folded_into, originals_of
from cards.models import Card, CardType, SourceKind
from cards.versions import current_cards
from core.links import absolute_url


class ExportedCard(TypedDict):
    """A Card's current version. Each id is that of a first version, so revising keeps it.

    What is empty or false is left out. There are no counts, so a record changes seldom.
    """

    id: str
    url: str
    card_type: str
    title: NotRequired[str]
    project: NotRequired[str]
    tags: NotRequired[list[str]]
    applies_to: NotRequired[list[str]]
    symptoms: NotRequired[list[str]]
    refs: NotRequired[list[dict[str, str]]]
    author: str
    published: str
    source_kind: NotRequired[str]
    imported: NotRequired[dict[str, str]]
    verified: NotRequired[bool]
    disputed: NotRequired[bool]
    flagged: NotRequired[bool]
    in_response_to: NotRequired[str]
    solved_it: NotRequired[bool]
    duplicate_of: NotRequired[str]
    duplicates: NotRequired[list[str]]
    front: str
    form_fields: dict[str, str]


def cards_to_export(project: str) -> QuerySet[Card]:
    """Return each public Card once. A duplicate comes too, as it has symptoms of its own."""
    cards = current_cards(None)
    return cards.filter(project=project) if project else cards


def exported_cards(cards: Sequence[Card]) -> list[ExportedCard]:
    originals = originals_of(None, cards)
    duplicates = defaultdict(list)
    for duplicate, family in folded_into(None, [card.family for card in cards]):
        duplicates[family].append(str(duplicate))
    solutions = _solutions([card.thread for card in cards if card.thread])
    records = []
    for card in cards:
        original = originals.get(card.family)
        is_answer = card.thread in solutions and not card.is_question
        record: dict[str, Any] = {
            "id": str(card.family),
            "url": absolute_url(card.get_absolute_url()),
            "card_type": card.card_type,
            "title": card.given_title,
            "project": card.project,
            "tags": card.tags,
            "applies_to": card.applies_to,
            "symptoms": card.given_symptoms,
            # PostgreSQL does not keep the order of keys, and a file must not depend on that.
            "refs": [dict(sorted(ref.items())) for ref in card.refs],
            "author": card.credit + (" (an example)" if card.pair.is_example else ""),
            "published": (card.published_at or card.created_at).date().isoformat(),
            "source_kind": card.source_kind != SourceKind.PAIR and card.source_kind,
            "imported": dict(sorted((card.imported or {}).items())),
            "verified": card.verified,
            "disputed": card.disputed,
            "flagged": card.flagged,
            "in_response_to": is_answer and str(card.thread),
            "solved_it": is_answer and solutions[card.thread] == card.family,
            "duplicate_of": original and str(original.family),
            "duplicates": duplicates[card.family],
            "front": card.front,
        }
        stated = {key: value for key, value in record.items() if value}
        records.append(cast(ExportedCard, stated | {"form_fields": card.back}))
    return records


def _solutions(threads: list[UUID]) -> dict[UUID | None, UUID | None]:
    """For each of these threads whose question is public, return the Card that solved it."""
    public = visible_cards(None).filter(thread__in=threads, card_type=CardType.OPEN_QUESTION)
    questions = Card.objects.filter(id__in=public.values("thread")).select_related("solved_by")
    return {one.id: one.solved_by.family if one.solved_by else None for one in questions}
