"""The second stage: the engine's candidates, scored exactly, less those that are off topic."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from uuid import UUID

import numpy as np

from cards.search.engines import entries as labels
from cards.search.engines.corpus import Corpus
from cards.search.engines.entries import Entry, Filter, Floats, passes, tag_label
from cards.search.stages import semantic, topic
from cards.search.stages.parse_query import Reading
from cards.search.stages.query import Query
from cards.search.stages.semantic import Meaning
from cards.search.stages.term_stats import Counted

K1, B = 2.0, 0.9
CANDIDATES = 60  # beyond the query's limit
ERROR_CANDIDATES = 15  # more, for the error lines alone
CONTEXT_SHARE = 0.5  # the most that the context adds, of the best score for the focus
HINT_BOOST, TAG_BOOST = 0.1, 0.15
# A Card that holds this much of an error line may quote it, and is kept whatever its score.
QUOTING, QUOTING_IN_ACCOUNT = 0.35, 0.7
# Beside a Card that is on topic, others are kept down to this share of the best score.
TAIL_SHARE = 0.4
# When even the last candidate scores this share of the best, trust may lift one that was cut.
CROWDED_SHARE = 0.7


@dataclass(slots=True)
class Hit:
    entry: Entry
    score: float  # relevance, of which the best has 1, times trust
    on_topic: bool  # if not, it is here only because it may quote an error line
    share: float  # its text score, of the one that a Card with every term of the focus would have
    headline: float  # how much of the headline it holds
    error: float  # and of one error line, if enough for a quote
    cosine: float | None
    weights: Floats  # of each `Counted` term in it
    copies: list[UUID] = field(default_factory=list)


@dataclass(frozen=True)
class Retrieved:
    hits: list[Hit]  # the best first
    counted: Counted
    shares: list[float]  # the two highest among all candidates


def retrieve(
    corpus: Corpus,
    query: Query,
    reading: Reading,
    sense: Meaning | None,
    *,
    wanted: Filter,
    first: str | None,
    without: str | None,
) -> Retrieved:
    """`first` is the label of entries that go before all others, and `without` a family's key."""
    counted = Counted(corpus, reading)
    found = (
        _candidates(corpus, query, counted, wanted, first)
        if reading.focus or reading.context
        else []
    )
    if reading.errors:
        wrong = counted.columns(chain.from_iterable(line.terms for line in reading.errors))
        weights = np.bincount(wrong, counted.evidence[wrong], len(counted.terms)).astype(float)
        found += corpus.candidates(counted.telling(weights), wanted, ERROR_CANDIDATES)
    if sense:
        found += sense.neighbours(corpus, wanted)
    entries = list({entry.key: entry for entry in found}.values())
    if without:
        family = labels.FAMILY + without
        entries = [one for one in entries if one.key != without and family not in one.labels]
    if not entries or not counted.terms:
        return Retrieved([], counted, [])

    table = counted.table(entries)
    saturated = _saturated(corpus, entries, table)
    evidence = topic.Evidence(counted, table)
    scores = _weighted(saturated, counted.focus)
    shares = scores / (counted.focus.sum() or 1)
    headlines = evidence.coverage([reading.headline])
    errors = evidence.coverage((line.terms for line in reading.errors), at_least=0.5)
    cosines = sense.cosines(entries) if sense else [None] * len(entries)

    whole = list(chain(reading.headline, *reading.lines))
    on_topic = evidence.on_topic([reading.headline, whole], topic.FOCUS)
    on_topic |= evidence.on_topic([*reading.error_terms, *reading.lines], topic.FOCUS_LINE)
    on_topic &= topic.is_in_field(counted, shares, headlines if reading.is_written else None)
    if counted.context.any():
        context = _weighted(saturated, counted.context)
        if on_topic.any() and context.any():
            context *= min(1, CONTEXT_SHARE * scores[on_topic].max() / context.max())
        scores += context

    by_context = evidence.on_topic(reading.context_lines, topic.CONTEXT_LINE)
    by_words = bool((on_topic | by_context).any())
    on_topic = by_context | (sense.on_topic(on_topic, shares, cosines) if sense else on_topic)

    if reading.hints:
        scores *= 1 + HINT_BOOST * _of_best(_weighted(saturated, counted.hints))
    if tags := set(map(tag_label, query.boost_tags)):
        scores *= [1 + TAG_BOOST * (not tags.isdisjoint(entry.labels)) for entry in entries]
    relevance = semantic.fuse(_of_best(scores), cosines, by_words=by_words)
    may_quote = errors >= (QUOTING_IN_ACCOUNT if reading.is_written else QUOTING)
    kept = on_topic | (on_topic.any() & (relevance >= TAIL_SHARE))
    columns = relevance, kept, shares, headlines, errors * may_quote
    rows = zip(entries, *(column.tolist() for column in columns), cosines, table, strict=True)
    hits = [
        Hit(entry, score * entry.trust, is_kept, share, headline, error, cosine, weights)
        for entry, score, is_kept, share, headline, error, cosine, weights in rows
        if is_kept or error
    ]
    hits.sort(key=lambda hit: (first not in hit.entry.labels, -hit.score, hit.entry.key))
    originals = [labels.ORIGINAL in entry.labels for entry in entries]
    return Retrieved(
        _fold_copies(hits, wanted), counted, sorted(shares[originals].tolist())[:-3:-1]
    )


def _candidates(
    corpus: Corpus, query: Query, counted: Counted, wanted: Filter, first: str | None
) -> list[Entry]:
    """Each further search has a filter of its own, and reaches Cards that the first one cut."""
    limit = query.limit + CANDIDATES
    focus, context = counted.telling(counted.focus), counted.telling(counted.context)
    found = corpus.candidates(focus, wanted, limit)
    extra = _crowded_out(corpus, query, counted, found) if len(found) >= limit else []
    filters = [[*wanted, frozenset([label])] for label in (*extra, first) if label]
    linked = frozenset(
        filter(corpus.has_label, (labels.ANSWERED, labels.HAS_OTHER_VERSION) if wanted else ())
    )
    if linked:
        filters.append([linked])  # its answer, or another version of it, may pass
    if context:
        found += corpus.candidates(context, wanted, limit)
    for one in filters:
        found += corpus.candidates(context | focus, one, limit)
    return found


def _crowded_out(corpus: Corpus, query: Query, counted: Counted, found: list[Entry]) -> list[str]:
    """The labels of better Cards that lookalikes may have pushed out of the candidates."""
    scarce = [
        label
        for label in (labels.ENDORSED, labels.NOT_DISTRUSTED, labels.ORIGINAL)
        if len([one for one in found if label in one.labels]) < query.limit
        and corpus.has_label(label)
    ]
    if scarce and labels.ORIGINAL not in scarce:
        scores = np.sort(_weighted(_saturated(corpus, found, counted.table(found)), counted.focus))
        if scores[-query.limit - CANDIDATES] < CROWDED_SHARE * scores[-1]:
            return []
    return scarce


def _saturated(corpus: Corpus, entries: Sequence[Entry], table: Floats) -> Floats:
    """BM25's part of each term in each entry, from 0 to 1."""
    lengths = np.array([entry.length for entry in entries]) / corpus.mean_length
    return np.asarray(table / (table + K1 * (1 - B + B * lengths)[:, None]))


def _weighted(table: Floats, weights: Floats) -> Floats:
    # einsum keeps to this thread, where a matrix product would start the BLAS pool spinning.
    return np.asarray(np.einsum("ij,j->i", table, weights))


def _fold_copies(hits: list[Hit], wanted: Filter) -> list[Hit]:
    """An `applied` copy gives way to its source, which takes its place if that is higher."""
    if all(labels.ORIGINAL in hit.entry.labels for hit in hits):
        return hits
    by_family = {
        hit.entry.family: hit for hit in hits if hit.on_topic and passes(hit.entry.labels, wanted)
    }
    folded: dict[str, Hit] = {}
    for hit in hits:
        source = hit
        # Not to one that lacks the error line which the copy quotes.
        while (above := by_family.get(source.entry.copy_of or "")) and (
            above.error or not hit.error
        ):
            source = above
        if source is not hit:
            source.copies.append(UUID(hit.entry.key))
            source.score = max(source.score, hit.score)
        folded.setdefault(source.entry.key, source)
    return list(folded.values())


def _of_best(scores: Floats) -> Floats:
    return scores / scores.max() if scores.any() else scores
