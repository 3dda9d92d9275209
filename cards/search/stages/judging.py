"""The fourth stage: decide how sure seek is of each Card, and say why."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from uuid import UUID

from cards.models import Card
from cards.projects import card_applies
from cards.recognition import printed_versions
from cards.search.stages.loading import Loaded
from cards.search.stages.parse_query import ParsedQuery
from cards.search.stages.query import MatchStrength, Query
from cards.search.stages.retrieving import Hit, Retrieved
from cards.search.text.terms import terms_of, words_at
from cards.search.text.vocabulary import FRAGMENT, maturity
from cards.symptoms import own_symptoms
from pairgora_common.versions import Applies

WORDS_SHOWN = 5  # in `matched`, and in `missing`

MAX_CODE_HOLDERS = 5  # an error code that more Cards quote has many causes, and proves none
# A focus that holds this share of a symptom's pairs of words, and not the symptom, looks like it.
LOOKALIKE_SHARE = 0.6

# Words alone are strong for the best Card if its score is far above the next one's.
STRONG_LEAD = 1.45
STRONG_SHARE = 0.13  # of the score that a Card with every term of the focus would have
YOUNG_SITE_SHARE = 0.25  # is added to that on a site with few Cards, where a lead comes easily
HELD_WORDS = 2.5  # how many meaningful words of the summary the Card must hold
# And what share of the summary: nearly all, if the focus has no details that confirm it.
HELD_WITH_DETAILS, HELD_ALONE = 0.3, 0.85
# Words are strong as well for any Card that says what the summary says, and little else.
WHOLE_SUMMARY, WHOLE_SHARE = 0.95, 0.55

RELATED_SHARE, RELATED_SUMMARY, MOST_OF_SUMMARY = 0.25, 0.55, 0.75
RELATED_COSINE = 0.72


@dataclass(frozen=True)
class Result:
    card: Card
    match: MatchStrength
    # Words of the query that the Card has and lacks. A weak result has neither.
    matched: Sequence[str] = ()
    missing: Sequence[str] = ()
    applies: Applies = "unknown"
    copies: Sequence[UUID] = ()  # the `applied` copies that are folded under it
    by_symptom: bool = False  # the focus holds a symptom of the Card, or is a code that it quotes


@dataclass(frozen=True)
class Judged:
    """A hit's results, which stay together: a Card, or a question and its answers."""

    hit: Hit
    results: list[Result]


def worth_loading(query: Query, parsed: ParsedQuery, found: Retrieved) -> list[Hit]:
    """The hits that can reach `min_match`, as far as the index tells."""
    if query.min_match == "weak" or (query.min_match == "related" and not parsed.is_written):
        return found.hits
    best = max(found.shares, default=0.0)
    return [
        hit
        for hit in found.hits
        if hit.symptom
        or hit.share >= max(best, STRONG_SHARE)
        or hit.summary >= _summary_for_related(hit)
        or (hit.cosine or 0) >= RELATED_COSINE
    ]


def judge(
    query: Query, parsed: ParsedQuery, found: Retrieved, loaded: list[Loaded]
) -> list[Judged]:
    judge = _Judge(query, parsed, found, loaded)
    return [Judged(one.hit, judge.results_of(one)) for one in loaded]


def _summary_for_related(hit: Hit) -> float:
    """The share of the summary that makes this hit related. A good score asks for less."""
    return RELATED_SUMMARY if hit.share >= RELATED_SHARE else MOST_OF_SUMMARY


class _Judge:
    def __init__(
        self, query: Query, parsed: ParsedQuery, found: Retrieved, loaded: list[Loaded]
    ) -> None:
        self._query, self._parsed, self._stats, self._loaded = query, parsed, found.stats, loaded
        self._best, self._second, *_ = *found.shares, 0.0, 0.0
        self._table = found.table
        self._rarest: dict[str, list[tuple[str, list[int]]]] = {}

    def results_of(self, one: Loaded) -> list[Result]:
        by_symptom = bool(one.hit.symptom) or self._quotes_the_code(one.card)
        match = "strong" if by_symptom else self._match_by_words(one.hit)
        matched, missing = self._words_of(one.hit) if match != "weak" else ([], [])
        query, results = self._query, []
        for card in filter(None, (one.card, *one.answers)):
            verdict = card_applies(card, query.versions, query.projects)
            if verdict == "unknown" and one.hit.symptom:
                printed = printed_versions(card, self._parsed.output)
                verdict = card_applies(card, printed, query.projects)
            is_usable = verdict != "no" and not (card.is_question and not one.answers)
            strength: MatchStrength = "related" if match == "strong" and not is_usable else match
            copies = one.hit.copies if card is one.card else ()
            results.append(Result(card, strength, matched, missing, verdict, copies, by_symptom))
        return results

    def _quotes_the_code(self, card: Card | None) -> bool:
        """Whether the focus is only an error code, and this one of the few Cards that quote it."""
        code, stats = self._parsed.error_code, self._stats
        if not (card and code):
            return False
        if stats.counts[stats.columns(terms_of(code)[:1])].sum() > MAX_CODE_HOLDERS:
            return False
        whole_word = re.compile(rf"(?<!\w){re.escape(code)}(?!\w)", re.IGNORECASE)
        return any(map(whole_word.search, [card.front, *card.back.values(), *card.given_symptoms]))

    def _match_by_words(self, hit: Hit) -> MatchStrength:
        if not self._parsed.is_written:
            return "related" if self._stands_out(hit) or self._is_lookalike(hit) else "weak"
        if self._is_strong_by_words(hit):
            return "related" if self._is_lookalike(hit) and self._lacks_a_word(hit) else "strong"
        is_related = (
            (hit.cosine or 0) >= RELATED_COSINE
            or hit.summary >= WHOLE_SUMMARY
            or (hit.summary >= _summary_for_related(hit) and self._held_words(hit) >= HELD_WORDS)
        )
        return "related" if is_related else "weak"

    def _is_strong_by_words(self, hit: Hit) -> bool:
        says_the_same = hit.summary >= WHOLE_SUMMARY and hit.share >= WHOLE_SHARE
        leads = (
            self._stands_out(hit)
            and hit.share >= STRONG_SHARE + YOUNG_SITE_SHARE * (1 - maturity(self._stats.size))
            and hit.summary >= (HELD_WITH_DETAILS if self._parsed.has_details else HELD_ALONE)
        )
        return (says_the_same or leads) and self._held_words(hit) >= HELD_WORDS

    def _stands_out(self, hit: Hit) -> bool:
        return hit.share >= max(self._best, STRONG_LEAD * self._second, STRONG_SHARE)

    def _is_lookalike(self, hit: Hit) -> bool:
        """Whether the focus has most of a symptom's wording, as when only a name differs."""
        symptoms = self._symptoms.get(UUID(hit.entry.key), ())
        pairs = (set(pairwise(terms_of(symptom))) for symptom in symptoms)
        return any(len(one & self._word_pairs) > LOOKALIKE_SHARE * len(one) for one in pairs)

    def _lacks_a_word(self, hit: Hit) -> bool:
        """Whether the focus may name something else than the Card does."""
        return self._parsed.has_details or bool(self._words_of(hit)[1])

    def _held_words(self, hit: Hit) -> float:
        """Count the summary's meaningful words in the Card. A part of a word counts in part."""
        held = (self._table[hit.row] > 0).tolist()
        words = self._summary_words
        return sum(weight * (sum([held[at] for at in ats]) / len(ats)) for ats, weight in words)

    def _words_of(self, hit: Hit) -> tuple[list[str], list[str]]:
        """The rarest words that the Card has and lacks, of the summary or of its closest line."""
        parsed, stats = self._parsed, self._stats
        text = parsed.summary
        if parsed.lines and (hit.symptom or not parsed.is_written):
            held = ((self._table[hit.row] > 0) * stats.evidence).tolist()
            sums = [sum(held[at] for at in columns) for columns in self._line_columns]
            text += "\n" + parsed.lines[sums.index(max(sums))]
        matched: list[str] = []
        missing: list[str] = []
        in_card = set(self._table[hit.row].nonzero()[0].tolist())
        for word, columns in self._rarest_words(text):
            (matched if in_card.issuperset(columns) else missing).append(word)
        return matched[:WORDS_SHOWN], missing[:WORDS_SHOWN]

    def _rarest_words(self, text: str) -> list[tuple[str, list[int]]]:
        """The text's meaningful words, the rarest first, each with the columns of its main term."""
        if text not in self._rarest:
            evidence = self._stats.evidence.tolist()
            words: dict[tuple[int, ...], tuple[float, str]] = {}
            for word, terms in _spellings(text).items():
                columns = tuple(self._stats.columns(terms[:1]))
                rarity = sum(evidence[at] for at in columns)
                if rarity > FRAGMENT / 2 and not word.isdigit():
                    words.setdefault(columns, (rarity, word))
            ranked = sorted(words.items(), key=lambda one: -one[1][0])
            self._rarest[text] = [(word, list(columns)) for columns, (_, word) in ranked]
        return self._rarest[text]

    @cached_property
    def _symptoms(self) -> dict[UUID, list[str]]:
        return own_symptoms([UUID(one.hit.entry.key) for one in self._loaded])

    @cached_property
    def _word_pairs(self) -> set[tuple[str, str]]:
        return set(pairwise(chain(self._parsed.summary_terms, *self._parsed.line_terms)))

    @cached_property
    def _line_columns(self) -> list[list[int]]:
        return list(map(self._stats.columns, self._parsed.line_terms))

    @cached_property
    def _summary_words(self) -> list[tuple[list[int], float]]:
        """For each word of the summary, the columns of its terms and how much the word counts."""
        stats, substances = self._stats, self._stats.substances.tolist()
        words = {terms[0]: terms for terms in _spellings(self._parsed.summary).values()}
        return [
            (stats.columns(terms), max([substances[at] for at in main]))
            for terms in words.values()
            if (main := stats.columns(terms[:1]))
        ]


@lru_cache(maxsize=1)  # a seek asks twice about its summary
def _spellings(text: str) -> dict[str, list[str]]:
    """The text's words as they were written, each with its terms."""
    words = dict.fromkeys(text[start:end] for start, end in words_at(text))
    return {word: terms for word in words if (terms := terms_of(word))}
