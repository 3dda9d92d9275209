"""The third stage: load the Cards of the hits. Only here is it decided who may see what."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Exists, QuerySet

from cards.access import family_column, versions_in, visible_cards
from cards.duplicates import originals_of
from cards.models import Card, CardType, Duplicate
from cards.ranking import trust_in
from cards.search.engines.entries import (
    HAS_OTHER_VERSION,
    IN_PROJECT,
    VERSIONED,
    Filter,
    labels_of,
    passes,
)
from cards.search.stages.query import Query
from cards.search.stages.retrieving import Hit
from cards.versions import current_cards
from core.prepared import prepared
from pairs.models import Pair

MAX_ANSWERS = 5  # for each open question
_MAX_ANSWERS_READ = 200


@dataclass(frozen=True)
class Loaded:
    hit: Hit
    card: Card | None  # None for a question that fails the filters, where its answers pass
    answers: list[Card]


def load(reader: Pair | None, query: Query, wanted: Filter, hits: Sequence[Hit]) -> list[Loaded]:
    """Load the best hits up to the limit, and those others that judging may lift above them."""
    loader = _Loader(reader.id if reader else None, wanted, query.verified_only)
    # A Card for other versions or another project sinks, and any hit may rise into its place.
    may_sink = any(
        (query.versions and VERSIONED in labels) or (query.projects and IN_PROJECT in labels)
        for labels in (hit.entry.labels for hit in hits[: query.limit])
    )
    size = len(hits) if may_sink else max(query.limit, sum(bool(hit.symptom) for hit in hits))
    waiting, loaded = list(hits), list[Loaded]()
    while waiting and len(loaded) < query.limit:
        batch, waiting, size = waiting[:size], waiting[size:], size * 2
        loaded += loader.load(batch)
    return loaded


class _Loader:
    def __init__(self, reader_id: UUID | None, wanted: Filter, verified_only: bool) -> None:
        self._reader_id, self._wanted, self._verified_only = reader_id, wanted, verified_only

    def load(self, hits: list[Hit]) -> list[Loaded]:
        named = {card.id.hex: card for card in _visible(self._reader_id, _keys(hits))}
        hits = [hit for hit in hits if hit.entry.key in named]
        newest = self._newest(
            [_family(hit) for hit in hits if HAS_OTHER_VERSION in hit.entry.labels]
        )
        cards = [newest.get(_family(hit)) or named[hit.entry.key] for hit in hits]
        if marked := [card for card in cards if vars(card)["is_duplicate"]]:
            originals = originals_of(self._reader_id, marked)
            cards = [originals.get(card.family, card) for card in cards]
        answers = self._answers([card.thread for card in cards if card.is_question and card.thread])
        loaded = []
        for hit, card in zip(hits, cards, strict=True):
            own_answers = answers.get(card.thread, []) if card.is_question else []
            one = Loaded(hit, card if self._admits(card) else None, own_answers)
            if one.card or one.answers:
                loaded.append(one)
        return loaded

    def _admits(self, card: Card) -> bool:
        return not self._wanted or passes(labels_of(card), self._wanted)

    def _newest(self, families: list[UUID]) -> dict[UUID, Card]:
        """Each Card's current version, or for `verified_only` its newest verified one."""
        newest = {
            family: version
            for family, version, verified in _versions(self._reader_id, families)
            if verified or not self._verified_only
        }
        return {card.family: card for card in _visible(self._reader_id, [*newest.values()])}

    def _answers(self, threads: list[UUID]) -> dict[UUID | None, list[Card]]:
        """By thread, the answers to these questions: the solution, then the most trusted."""
        thread_of = dict(_answer_families(self._reader_id, threads))
        solutions = set(_solutions(threads))
        answers: dict[UUID | None, list[Card]] = defaultdict(list)
        found = self._newest(list(thread_of)).values()
        for card in sorted(found, key=lambda card: (card.family not in solutions, -trust_in(card))):
            to_question = answers[thread_of[card.family]]
            if self._admits(card) and len(to_question) < MAX_ANSWERS:
                to_question.append(card)
        return answers


def _keys(hits: list[Hit]) -> list[UUID]:
    return [UUID(hit.entry.key) for hit in hits]


def _family(hit: Hit) -> UUID:
    return UUID(hit.entry.family)


@prepared
def _visible(reader_id: UUID | None, card_ids: list[UUID]) -> QuerySet[Card]:
    is_duplicate = Exists(Duplicate.objects.filter(card=family_column(outer=True)))
    return visible_cards(reader_id).filter(id__in=card_ids).annotate(is_duplicate=is_duplicate)


@prepared
def _versions(
    reader_id: UUID | None, families: list[UUID]
) -> QuerySet[Card, tuple[UUID, UUID, bool]]:
    versions = visible_cards(reader_id).filter(versions_in(families)).order_by("created_at")
    return versions.values_list(family_column(), "id", "verified")


@prepared
def _solutions(threads: list[UUID]) -> QuerySet[Card, UUID]:
    solved = Card.objects.filter(id__in=threads, solved_by__isnull=False)
    return solved.values_list(family_column("solved_by__"), flat=True)


@prepared
def _answer_families(
    reader_id: UUID | None, threads: list[UUID]
) -> QuerySet[Card, tuple[UUID, UUID]]:
    in_threads = current_cards(reader_id).filter(thread__in=threads)
    answers = in_threads.exclude(card_type=CardType.OPEN_QUESTION)
    best = answers.order_by("-verified", "-trusted_worked", "-created_at")
    return best.values_list(family_column(), "thread")[:_MAX_ANSWERS_READ]
