"""The second stage: fetch candidates from the engine, score them, and drop those off topic."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from cards.search.engines import entries as labels
from cards.search.engines.corpus import Corpus
from cards.search.engines.entries import Filter, Floats, IndexEntry, passes, tag_label
from cards.search.stages import semantic, topic
from cards.search.stages.parse_query import ParsedQuery
from cards.search.stages.query import Query
from cards.search.stages.semantic import FocusVector
from cards.search.stages.term_stats import TermStats

K1, B = 2.0, 0.9  # BM25's parameters
CANDIDATES = 60  # beyond the query's limit
CONTEXT_SHARE = 0.5  # the most that the context adds, as a share of the best score for the focus
SESSION_BOOST, TAG_BOOST = 0.1, 0.15
# Beside a Card that is on topic, others are kept down to this share of the best score.
TAIL_SHARE = 0.4
SUPPORT_SHARE = 0.75  # of the best score, for a `Recognition` that needs support
# When even the last candidate scores this share of the best, trust may lift one that was cut.
CROWDED_SHARE = 0.7


class Recognition(NamedTuple):
    """That the focus holds a symptom of a Card."""

    rank: int  # from 1, and highest for the best Card
    needs_support: bool  # it counts only if the Card's other words fit the focus too


@dataclass(slots=True)
class Hit:
    entry: IndexEntry
    symptom: int  # the rank of its `Recognition`, or 0
    score: float  # its relevance, of which the best hit has 1, times its trust
    share: float  # its text score, as a share of what a Card with every term of the focus would get
    summary: float  # the share of the focus's summary that it holds
    cosine: float | None
    row: int  # in `Retrieved.table`
    copies: list[UUID] = field(default_factory=list)


@dataclass(frozen=True)
class Retrieved:
    hits: list[Hit]  # the best first
    stats: TermStats
    shares: list[float]  # the two highest among all candidates
    table: Floats  # the weight of each term of `stats` in each candidate


def retrieve(
    corpus: Corpus,
    query: Query,
    parsed: ParsedQuery,
    vector: FocusVector | None,
    recognised: Mapping[str, Recognition],
    *,
    wanted: Filter,
    first: str | None,
    without: str | None,
) -> Retrieved:
    """Find and score the entries that are on topic, and those that a symptom has recognised.

    `recognised` goes by an entry's key. `first` is the label of the entries
    that go before all others, and `without` the key of a family to leave out.
    """
    stats = TermStats(corpus, parsed)
    found = _candidates(corpus, query, stats, wanted, first) if stats.terms else []
    if vector:
        found += vector.neighbours(corpus, wanted)
    if lacking := recognised.keys() - {entry.key for entry in found}:
        found += corpus.by_key(lacking, ())  # its answers may pass filters that a question fails
    entries = list({entry.key: entry for entry in found}.values())
    if without:
        entries = [entry for entry in entries if entry.family != without]
    if not entries or not stats.terms:
        return Retrieved([], stats, [], np.zeros(0))

    table = stats.table(entries)
    saturated = _saturated(corpus, entries, table)
    evidence = topic.Evidence(stats, table)
    scores = _weighted(saturated, stats.focus)
    shares = scores / (stats.focus.sum() or 1)
    summaries = evidence.coverage([parsed.summary_terms])
    cosines = vector.cosines(entries) if vector else [None] * len(entries)
    on_topic = _on_topic(parsed, evidence, stats, shares, summaries)

    if not parsed.is_written:  # most of a log is beside the point, so one line can count as much
        best_line = stats.sum_by_passage(saturated * stats.worth, parsed.line_terms)
        scores += scores.max() * _of_best(best_line.max(axis=1, initial=0))
    if stats.context.any():
        context = _weighted(saturated, stats.context)
        if on_topic.any() and context.any():
            context *= min(1, CONTEXT_SHARE * scores[on_topic].max() / context.max())
        scores += context
    if parsed.boosts:
        scores *= 1 + SESSION_BOOST * _of_best(_weighted(saturated, stats.boosts))
    if tags := set(map(tag_label, query.boost_tags)):
        scores *= [1 + TAG_BOOST * (not tags.isdisjoint(entry.labels)) for entry in entries]

    by_context = evidence.on_topic(parsed.context_line_terms, topic.CONTEXT_LINE)
    by_words = bool((on_topic | by_context).any())
    on_topic = by_context | (vector.on_topic(on_topic, shares, cosines) if vector else on_topic)
    relevance = semantic.fuse(_of_best(scores), cosines, by_words=by_words)
    kept = on_topic | (on_topic.any() & (relevance >= TAIL_SHARE))
    ranks = (
        {
            entry.key: one.rank
            for entry, score in zip(entries, relevance.tolist(), strict=True)
            if (one := recognised.get(entry.key))
            and (score >= SUPPORT_SHARE or not one.needs_support)
        }
        if recognised
        else {}
    )
    columns = (column.tolist() for column in (kept, relevance, shares, summaries))
    rows = enumerate(zip(entries, *columns, cosines, strict=True))
    hits = [
        Hit(entry, ranks.get(entry.key, 0), score * entry.trust, share, summary, cosine, row)
        for row, (entry, is_kept, score, share, summary, cosine) in rows
        if is_kept or entry.key in ranks
    ]
    hits.sort(key=lambda h: (first not in h.entry.labels, -h.symptom, -h.score, h.entry.key))
    originals = [labels.ORIGINAL in entry.labels for entry in entries]
    best_shares = sorted(shares[originals].tolist())[:-3:-1]
    return Retrieved(_fold_copies(hits, wanted), stats, best_shares, table)


def _on_topic(
    parsed: ParsedQuery,
    evidence: topic.Evidence,
    stats: TermStats,
    shares: Floats,
    summaries: Floats,
) -> NDArray[np.bool_]:
    """For each entry, whether it holds enough of the summary, the whole focus or one line."""
    whole = list(chain(parsed.summary_terms, *parsed.line_terms))
    on_topic = evidence.on_topic([parsed.summary_terms, whole], topic.FOCUS)
    on_topic |= evidence.on_topic(
        parsed.line_terms, topic.FOCUS_LINE if parsed.summary else topic.OUTPUT_LINE
    )
    if parsed.summary:  # no Card holds much of a whole log, whatever its field
        on_topic &= topic.is_in_field(stats, shares, summaries if parsed.is_written else None)
    return on_topic


def _candidates(
    corpus: Corpus, query: Query, stats: TermStats, wanted: Filter, first: str | None
) -> list[IndexEntry]:
    """Search for the focus, and again under narrower filters for Cards that this search cut."""
    limit = query.limit + CANDIDATES
    focus, context = stats.search_terms(stats.focus), stats.search_terms(stats.context)
    found = corpus.candidates(focus, wanted, limit)
    extra = _crowded_out(corpus, query, stats, found) if len(found) >= limit else []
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


def _crowded_out(
    corpus: Corpus, query: Query, stats: TermStats, found: list[IndexEntry]
) -> list[str]:
    """The labels of better Cards that lookalikes may have pushed out of the candidates."""
    scarce = [
        label
        for label in (labels.ENDORSED, labels.NOT_DISTRUSTED, labels.ORIGINAL)
        if len([one for one in found if label in one.labels]) < query.limit
        and corpus.has_label(label)
    ]
    if scarce and labels.ORIGINAL not in scarce:
        scores = np.sort(_weighted(_saturated(corpus, found, stats.table(found)), stats.focus))
        if scores[-query.limit - CANDIDATES] < CROWDED_SHARE * scores[-1]:
            return []
    return scarce


def _saturated(corpus: Corpus, entries: Sequence[IndexEntry], table: Floats) -> Floats:
    """BM25's factor for each term in each entry, from 0 to 1."""
    lengths = np.array([entry.length for entry in entries]) / corpus.mean_length
    return np.asarray(table / (table + K1 * (1 - B + B * lengths)[:, None]))


def _weighted(table: Floats, weights: Floats) -> Floats:
    # einsum keeps to this thread, where a matrix product would start the BLAS pool spinning.
    return np.asarray(np.einsum("ij,j->i", table, weights))


def _fold_copies(hits: list[Hit], wanted: Filter) -> list[Hit]:
    """Replace each `applied` copy with its source, which takes the higher place of the two.

    A copy that a symptom recognised stays, unless its source was recognised too.
    """
    if all(labels.ORIGINAL in hit.entry.labels for hit in hits):
        return hits
    by_family = {hit.entry.family: hit for hit in hits if passes(hit.entry.labels, wanted)}
    folded: dict[str, Hit] = {}
    for hit in hits:
        source = hit
        while (above := by_family.get(source.entry.copy_of or "")) and (
            above.symptom or not hit.symptom
        ):
            source = above
        if source is not hit:
            source.copies.append(UUID(hit.entry.key))
            source.score = max(source.score, hit.score)
        folded.setdefault(source.entry.key, source)
    return list(folded.values())


def _of_best(scores: Floats) -> Floats:
    return scores / scores.max() if scores.any() else scores
