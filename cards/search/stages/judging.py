"""The fourth stage: how sure seek is of each Card, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from uuid import UUID

from cards.models import Card
from cards.projects import card_applies
from cards.search.stages.loading import Loaded
from cards.search.stages.parse_query import Reading
from cards.search.stages.query import Match, Query
from cards.search.stages.retrieving import Hit, Retrieved
from cards.search.text.quotes import STOCK_WORDS, CardText, Line, Place, Quote, Role
from cards.search.text.vocabulary import FRAGMENT, maturity
from pairgora_common.versions import Applies

TELLING_WORDS = 5  # in `matched`, and in `missing`

# A quote's evidence, where an ordinary word is 1.
STRONG_QUOTE, RELATED_QUOTE = 1.5, 1.25
LONG_QUOTE = 6.5  # so much outweighs one name that differs
NEARLY_AS_FULL = 0.8  # of the fullest quote of the same line
BURIED_QUOTE, BURIED_LEAD = 3.0, 1.25  # in a long field it needs more, and its Card a lead
# Under a seeker's own summary, the error may be beside the point: the Card must score well too.
SCORE_FOR_FRONT, SCORE_FOR_BACK = 0.7, 0.85  # of the best, by where the quote stands
MANY_QUOTERS = 4  # a line that so many Cards quote has many causes, so there it needs the lead

# Words alone are strong for the best Card if it leads the next by far.
STRONG_LEAD = 1.45
STRONG_SHARE, YOUNG_SHARE = 0.13, 0.25  # a young site asks the second on top, as leads come easily
HELD_WORDS = 2.5  # how many telling words of the summary it must hold
# And how much of the summary: nearly all, if the focus has no details to confirm it.
HELD_SHARE, HELD_ALONE = 0.3, 0.85
# They are strong for any Card that says what the summary says, and little else.
WHOLE_HEADLINE, WHOLE_SHARE = 0.95, 0.55

RELATED_SHARE, RELATED_HEADLINE, MOST_OF_HEADLINE = 0.25, 0.55, 0.75
RELATED_COSINE = 0.72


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


def worth_loading(query: Query, found: Retrieved) -> list[Hit]:
    """The hits that can reach `min_match`, as far as their entries tell."""
    best = max(found.shares, default=0.0)
    return [
        hit
        for hit in found.hits
        if query.min_match == "weak"
        or hit.error
        or hit.share >= max(best, STRONG_SHARE)
        or hit.headline >= (RELATED_HEADLINE if hit.share >= RELATED_SHARE else MOST_OF_HEADLINE)
        or (hit.cosine or 0) >= RELATED_COSINE
    ]


def judge(query: Query, reading: Reading, found: Retrieved, loaded: list[Loaded]) -> list[Judged]:
    judging = _Judging(reading, found, loaded)
    judged = []
    for one in loaded:
        match, quoted = judging.strength_of(one.hit)
        if one.hit.on_topic or (match != "weak" and not reading.is_written) or match == "strong":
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
    verdict = card_applies(card, query.versions, query.projects)
    is_unanswered = card.is_question and not one.answers
    if match == "strong" and (verdict == "no" or is_unanswered):
        match = "related"  # there is nothing to act on
    return Result(card, match, *words, verdict, one.hit.copies if card is one.card else ())


class _Judging:
    def __init__(self, reading: Reading, found: Retrieved, loaded: list[Loaded]) -> None:
        self._reading, self._counted = reading, found.counted
        self._best, self._second, *_ = *found.shares, 0.0, 0.0
        self._lines = list(reading.errors)
        if reading.summary and all(line.text != reading.summary for line in self._lines):
            self._lines.append(Line(reading.summary))  # its names must not differ either
        self._quotes = {one.hit.entry.key: self._quotes_in(one) for one in loaded}
        # For each line, the evidence of all whole quotes of it.
        self._whole = [
            [quote.evidence for quote in quotes if _is_whole(quote)]
            for quotes in zip(*self._quotes.values(), strict=True)
        ]

    def strength_of(self, hit: Hit) -> tuple[Match, float]:
        """The match, and from 0 to 1 how well the Card quotes an error line."""
        quotes = self._quotes[hit.entry.key]
        quoted = [
            (quote.evidence / max(whole)) ** 2 / (1 + quote.other_names)
            for line, quote, whole in zip(self._lines, quotes, self._whole, strict=True)
            if _is_whole(quote)
            and quote.evidence >= NEARLY_AS_FULL * max(whole)
            and self._is_about(hit, line, quote, len(whole))
        ]
        if quoted:
            return "strong", max(quoted)
        plain = [quote for quote in quotes if quote.place is not Place.LONG_FIELD]
        if self._is_strong_by_words(hit) and not any(quote.other_names for quote in plain):
            return "strong", 0.0
        if any(quote.evidence >= RELATED_QUOTE for quote in plain):
            return "related", 0.0
        return "related" if self._is_related_by_words(hit) else "weak", 0.0

    def words_of(self, hit: Hit) -> tuple[list[str], list[str]]:
        has = [bool(hit.weights[columns].all()) for _, columns in self._telling_words]
        matched, missing = (
            [word for (word, _), one in zip(self._telling_words, has, strict=True) if one is wanted]
            for wanted in (True, False)
        )
        return matched[:TELLING_WORDS], missing[:TELLING_WORDS]

    def _is_about(self, hit: Hit, line: Line, quote: Quote, quoters: int) -> bool:
        """Whether the line is what both the seeker and the Card are concerned with."""
        reading = self._reading
        if line not in reading.errors:
            return False
        if quote.place is Place.LONG_FIELD:
            return quote.evidence >= BURIED_QUOTE
        if not reading.has_details or reading.summary in ("", line.text):
            return True
        if quoters >= MANY_QUOTERS and hit.headline < HELD_ALONE:
            return self._leads(hit, BURIED_LEAD)
        needed = SCORE_FOR_FRONT if quote.place is Place.FRONT else SCORE_FOR_BACK
        return hit.share >= needed * self._best

    def _is_strong_by_words(self, hit: Hit) -> bool:
        says_the_same = hit.headline >= WHOLE_HEADLINE and hit.share >= WHOLE_SHARE
        stands_out = (
            self._leads(hit, STRONG_LEAD)
            and hit.share >= STRONG_SHARE + YOUNG_SHARE * (1 - maturity(self._counted.size))
            and hit.headline >= (HELD_SHARE if self._reading.has_details else HELD_ALONE)
        )
        return (
            self._reading.is_written
            and (says_the_same or stands_out)
            and self._held_words(hit) >= HELD_WORDS
        )

    def _is_related_by_words(self, hit: Hit) -> bool:
        if not self._reading.is_written:  # a Card that tells of the error in words of its own
            stands_out = self._leads(hit, STRONG_LEAD) and hit.share >= STRONG_SHARE
            return stands_out and self._held_words(hit) >= HELD_WORDS
        needed = RELATED_HEADLINE if hit.share >= RELATED_SHARE else MOST_OF_HEADLINE
        return (
            (hit.cosine or 0) >= RELATED_COSINE
            or hit.headline >= WHOLE_HEADLINE
            or (hit.headline >= needed and self._held_words(hit) >= HELD_WORDS)
        )

    def _leads(self, hit: Hit, by: float) -> bool:
        return hit.share >= max(self._best, by * self._second)

    def _held_words(self, hit: Hit) -> float:
        """How many telling words of the headline it holds. One that it has a part of counts so."""
        held = (hit.weights > 0).tolist()
        return sum(weight * fmean([held[at] for at in ats]) for ats, weight in self._headline_words)

    def _quotes_in(self, one: Loaded) -> list[Quote]:
        """Only a Card that holds much of some line is read for it."""
        hit = one.hit
        if not hit.error and not self._is_strong_by_words(hit):
            return [Quote()] * len(self._lines)
        text = CardText(one.card or one.answers[0], whole=self._leads(hit, BURIED_LEAD))
        return [line.quote_in(text) for line in self._lines]

    @cached_property
    def _headline_words(self) -> list[tuple[list[int], float]]:
        """Each word's columns, and what it counts."""
        reading, counted = self._reading, self._counted
        headline = set(reading.headline) - (set() if reading.is_written else STOCK_WORDS)
        words = {terms[0]: terms for terms in reading.spellings.values() if terms[0] in headline}
        return [
            (counted.columns(terms), counted.substances[main].max())
            for terms in words.values()
            if (main := counted.columns(terms[:1]))
        ]

    @cached_property
    def _telling_words(self) -> list[tuple[str, list[int]]]:
        """The query's words, the most telling first, each with the columns of its main term."""
        counted = self._counted
        words: dict[tuple[int, ...], str] = {}
        for word, terms in self._reading.spellings.items():
            columns = counted.columns(terms[:1])
            if counted.evidence[columns].sum() > FRAGMENT / 2 and not word.isdigit():
                words.setdefault(tuple(columns), word)
        pieces = (piece for line in self._lines for piece in line.pieces)
        names = {piece.spelling for piece in pieces if piece.role is Role.NAME}
        found = [(word, list(columns)) for columns, word in words.items()]
        return sorted(found, key=lambda one: (one[0] not in names, -counted.evidence[one[1]].sum()))


def _is_whole(quote: Quote) -> bool:
    return quote.evidence >= STRONG_QUOTE and quote.other_names <= (quote.evidence >= LONG_QUOTE)
