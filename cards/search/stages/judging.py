"""The fourth stage: how sure seek is of each Card, and why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from cards.models import Card, CardType
from cards.search.stages.loading import Loaded
from cards.search.stages.query import Match, Query
from cards.search.stages.quotes import CardText, Line, Quote
from cards.search.stages.reading import Reading
from cards.search.stages.retrieving import QUOTING, Hit, Retrieved
from cards.search.text.vocabulary import FRAGMENT
from core.versions import Applies, applies

TELLING_WORDS = 5  # in `matched`, and in `missing`

# A quote is strong with this much evidence, where an ordinary word is 1. One that stands deep in a
# field is probably part of a pasted log, and needs more.
STRONG_QUOTE, BURIED_QUOTE, BURIED_AFTER = 1.5, 5.0, 60
QUOTED_SHARE = 0.8  # of the line's wording
LONG_QUOTE = 6.0  # so much evidence outweighs one name that differs
RELATED_QUOTE = 1.5
NEARLY_AS_FULL = 0.8  # of the fullest quote of the same line

# Words alone are strong for the best Card if it leads the next by far, or for any Card that holds
# nearly all of a headline that says enough.
STRONG_LEAD, STRONG_SHARE = 1.5, 0.25
WHOLE_HEADLINE, WHOLE_SHARE, HEADLINE_EVIDENCE = 0.95, 0.55, 2.5
RELATED_SHARE = 0.33
RELATED_COSINE = 0.65


@dataclass(frozen=True)
class Result:
    card: Card
    match: Match
    # Words of the query that the Card has and lacks. A weak result has neither.
    matched: Sequence[str] = ()
    missing: Sequence[str] = ()
    applies: Applies = "unknown"
    copies: Sequence[UUID] = ()  # the `applied` copies that are folded under it


@dataclass(frozen=True)
class Judged:
    """A hit's results, which stay together: a Card, or a question and its answers."""

    results: list[Result]
    score: float


def judge(query: Query, reading: Reading, found: Retrieved, loaded: list[Loaded]) -> list[Judged]:
    judging = _Judging(reading, found, loaded)
    judged = []
    for one in loaded:
        match, quoted = judging.strength_of(one)
        if one.hit.on_topic or match == "strong":
            words = judging.words_of(one.hit) if match != "weak" else ([], [])
            results = [
                _result(card, match, words, query, one)
                for card in filter(None, (one.card, *one.answers))
            ]
            judged.append(Judged(results, one.hit.score * (1 + quoted)))
    return judged


def _result(
    card: Card, match: Match, words: tuple[list[str], list[str]], query: Query, one: Loaded
) -> Result:
    verdict = applies(card.applies_to, query.versions)
    is_unanswered = card.card_type == CardType.OPEN_QUESTION and not one.answers
    if match == "strong" and (verdict == "no" or is_unanswered):
        match = "related"  # there is nothing to act on
    return Result(card, match, *words, verdict, one.hit.copies if card is one.card else ())


class _Judging:
    def __init__(self, reading: Reading, found: Retrieved, loaded: list[Loaded]) -> None:
        self._reading, self._found = reading, found
        self._quotes = {one.hit.entry.key: list(self._quotes_in(one)) for one in loaded}
        self._fullest = [
            max((quote.evidence for quote in quotes if _is_whole(quote)), default=0.0)
            for quotes in zip(*filter(None, self._quotes.values()), strict=True)
        ]

    def strength_of(self, one: Loaded) -> tuple[Match, float]:
        """The match, and from 0 to 1 how well the Card quotes an error line."""
        hit, quotes = one.hit, self._quotes[one.hit.entry.key]
        alike = [q for q in quotes if q.coverage >= QUOTED_SHARE]
        for quote, fullest in zip(quotes, self._fullest, strict=False):
            if _is_whole(quote) and quote.evidence >= NEARLY_AS_FULL * fullest:
                return "strong", (quote.evidence / fullest) ** 2 / (1 + quote.other_names)
        if self._is_strong_by_words(hit) and not any(quote.other_names for quote in alike):
            return "strong", 0.0
        evidence = max((quote.evidence for quote in alike if quote.depth < BURIED_AFTER), default=0)
        if evidence >= RELATED_QUOTE or self._is_related_by_words(hit):
            return "related", 0.0
        return "weak", 0.0

    def words_of(self, hit: Hit) -> tuple[list[str], list[str]]:
        has = [bool(hit.weights[columns].all()) for _, columns in self._telling_words]
        matched, missing = (
            [word for (word, _), one in zip(self._telling_words, has, strict=True) if one is wanted]
            for wanted in (True, False)
        )
        return matched[:TELLING_WORDS], missing[:TELLING_WORDS]

    def _is_strong_by_words(self, hit: Hit) -> bool:
        reading, counted = self._reading, self._found.counted
        if not reading.summary:
            return False
        said = counted.evidence[counted.columns(reading.summary_terms)].sum()
        if (
            said >= HEADLINE_EVIDENCE
            and hit.headline >= WHOLE_HEADLINE
            and hit.share >= WHOLE_SHARE
        ):
            return True
        best, second, *_ = *self._found.shares, 0.0, 0.0
        return hit.share >= max(best, STRONG_SHARE, STRONG_LEAD * second)

    def _is_related_by_words(self, hit: Hit) -> bool:
        return hit.share >= RELATED_SHARE or (hit.cosine or 0) >= RELATED_COSINE

    def _quotes_in(self, one: Loaded) -> Iterator[Quote]:
        card = one.card or one.answers[0]
        if one.hit.error >= QUOTING * 0.6 or one.hit.headline >= QUOTING:
            text = CardText(card)
            yield from (line.quote_in(text) for line in self._lines)

    @cached_property
    def _lines(self) -> list[Line]:
        return [Line(text) for text in self._reading.errors]

    @cached_property
    def _telling_words(self) -> list[tuple[str, list[int]]]:
        """The query's words, the most telling first, each with the columns of its main term."""
        counted = self._found.counted
        words: dict[tuple[int, ...], str] = {}
        for word, terms in self._reading.spellings.items():
            columns = counted.columns(terms[:1])
            if counted.evidence[columns].sum() > FRAGMENT / 2 and not word.isdigit():
                words.setdefault(tuple(columns), word)
        ranked = sorted(words, key=lambda columns: -counted.evidence[list(columns)].sum())
        return [(words[columns], list(columns)) for columns in ranked]


def _is_whole(quote: Quote) -> bool:
    needed = BURIED_QUOTE if quote.depth >= BURIED_AFTER else STRONG_QUOTE
    allowed_names = 1 if quote.evidence >= LONG_QUOTE else 0
    return (
        quote.evidence >= needed
        and quote.coverage >= QUOTED_SHARE
        and quote.other_names <= allowed_names
    )
