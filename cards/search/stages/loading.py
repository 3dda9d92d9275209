"""The third stage: from hits to Cards. The database has the last word on who sees what."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from cards.access import visible_cards
from cards.models import Card
from cards.search.engines.entries import (
    ANSWERED,
    HAS_OTHER_VERSION,
    VERSIONED,
    Filter,
    labels_of,
    passes,
    trust_in,
)
from cards.search.engines.families import first_versions, versions_of
from cards.search.stages.query import Query
from cards.search.stages.retrieving import Hit
from core.prepared import prepared
from pairs.models import Pair

MAX_ANSWERS = 5  # for each open question
MAX_QUOTING = 6  # Cards past the limit that are read, because they may quote an error line
_MAX_ANSWERS_READ = 200


@dataclass(frozen=True)
class Loaded:
    hit: Hit
    card: Card | None  # None for a question that fails the filters, where its answers pass
    answers: list[Card]


def load(reader: Pair | None, query: Query, wanted: Filter, hits: Sequence[Hit]) -> list[Loaded]:
    """The best hits up to the limit, and those others that judging may lift above them."""
    loader = _Loader(reader.id if reader else None, wanted, query.verified_only)
    waiting = [hit for hit in hits if hit.on_topic]
    lifted = sorted((hit for hit in hits if hit.error), key=lambda hit: -hit.error)
    lifted = lifted[:MAX_QUOTING]
    if query.versions and any(VERSIONED in hit.entry.labels for hit in waiting):
        lifted += waiting
    loaded: list[Loaded] = []
    size = query.limit
    while (waiting or lifted) and len(loaded) < query.limit:
        batch = {hit.entry.key: hit for hit in waiting[:size] + lifted}
        waiting, lifted, size = [h for h in waiting if h.entry.key not in batch], [], size * 2
        loaded += loader.load(list(batch.values()))
    return loaded


class _Loader:
    def __init__(self, reader_id: UUID | None, wanted: Filter, verified_only: bool) -> None:
        self._reader_id, self._wanted, self._verified_only = reader_id, wanted, verified_only

    def load(self, hits: list[Hit]) -> list[Loaded]:
        named = {card.id.hex: card for card in _visible(self._reader_id, _keys(hits))}
        hits = [hit for hit in hits if hit.entry.key in named]
        rivalled = self._newest(
            [_family(hit) for hit in hits if HAS_OTHER_VERSION in hit.entry.labels]
        )
        answers = self._answers(
            [
                _family(hit)
                for hit in hits
                if ANSWERED in hit.entry.labels and named[hit.entry.key].is_question
            ]
        )
        loaded = []
        for hit in hits:
            family = _family(hit)
            card = rivalled.get(family) or named[hit.entry.key]
            one = Loaded(hit, card if self._admits(card) else None, answers.get(family, []))
            if one.card or one.answers:
                loaded.append(one)
        return loaded

    def _admits(self, card: Card) -> bool:
        return not self._wanted or passes(labels_of(card), self._wanted)

    def _newest(self, firsts: Collection[UUID]) -> dict[UUID, Card]:
        """Each family's newest visible version. A verified one waits for a verified successor."""
        if not firsts:
            return {}
        first_of = versions_of(firsts)
        versions = _versions(self._reader_id, list(first_of))
        newest = {
            first_of[one]: one for one, verified in versions if verified >= self._verified_only
        }
        return {first_of[card.id]: card for card in _visible(self._reader_id, [*newest.values()])}

    def _answers(self, firsts: Collection[UUID]) -> dict[UUID, list[Card]]:
        """The answers to any visible version of these questions: the solution, then by trust."""
        if not firsts:
            return {}
        first_of = versions_of(firsts)
        questions = [one for one, _ in _versions(self._reader_id, list(first_of))]
        answered = dict(_answer_links(self._reader_id, questions))
        first_of_answer = first_versions(answered)
        families = {first: answered[one] for one, first in first_of_answer.items()}
        answers: dict[UUID, list[Card]] = defaultdict(list)
        solving = {first_of_answer.get(one) for one in _solutions(questions)}
        newest = self._newest(families)
        for first in sorted(newest, key=lambda one: (one not in solving, -trust_in(newest[one]))):
            card = newest[first]
            to_question = answers[first_of[families[first]]]
            if self._admits(card) and len(to_question) < MAX_ANSWERS:
                to_question.append(card)
        return answers


def _keys(hits: list[Hit]) -> list[UUID]:
    return [UUID(hit.entry.key) for hit in hits]


def _family(hit: Hit) -> UUID:
    return UUID(hit.entry.family)


@prepared
def _visible(reader_id: UUID | None, card_ids: list[UUID]) -> QuerySet[Card]:
    return visible_cards(reader_id).filter(id__in=card_ids)


@prepared
def _versions(reader_id: UUID | None, card_ids: list[UUID]) -> QuerySet[Card, tuple[UUID, bool]]:
    cards = visible_cards(reader_id).filter(id__in=card_ids)
    return cards.order_by("created_at").values_list("id", "verified")


@prepared
def _solutions(questions: list[UUID]) -> QuerySet[Card, UUID]:
    solved = Card.objects.filter(id__in=questions, solved_by__isnull=False)
    return solved.values_list("solved_by", flat=True)


@prepared
def _answer_links(
    reader_id: UUID | None, questions: list[UUID]
) -> QuerySet[Card, tuple[UUID, UUID]]:
    answers = visible_cards(reader_id).filter(in_response_to__in=questions)
    best = answers.order_by("-verified", "-trusted_worked", "-created_at")
    return best.values_list("id", "in_response_to")[:_MAX_ANSWERS_READ]
