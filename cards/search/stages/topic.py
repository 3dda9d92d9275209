"""Deciding whether a Card is about what was asked, or merely shares a word or two with it.

Each term of a query is evidence, the more the rarer and more meaningful it is. A Card is on topic
if it holds enough of the evidence of one passage: the summary, a line, or the whole focus.
"""

from collections.abc import Sequence
from math import log10
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cards.search.engines.entries import Floats
from cards.search.stages.term_stats import TermStats
from cards.search.text.vocabulary import maturity

# A Card must hold `share * evidence ** GROWTH`, where one rare word is evidence of about 1. The
# more Cards there are, the more of them match by chance, so the share rises with each tenfold.
GROWTH = 0.35
SHARE, SHARE_PER_TENFOLD = 0.62, 0.06
# A word that no Card holds counts this much extra against a match, once the site is large.
UNKNOWN_EXTRA = 1.0
# Below this fit a focus is from another field. A small site lacks most words of any field, so it
# asks for less: half of it when it has `HALF_FIELD_CARDS`.
FIELD_FIT, HALF_FIELD_CARDS = 0.049, 50


def is_in_field(stats: TermStats, shares: Floats, summaries: Floats | None) -> bool:
    """Say whether the focus is from the site's field at all.

    The fit is the best Card's share of a perfect score. It is lowered as far as the site lacks the
    focus's words, and as far as no Card holds its written summary.
    """
    known = stats.focus[stats.counts > 0].sum() / (stats.focus.sum() or 1)
    fit = shares.max() * known * (1 if summaries is None else summaries.max() ** 0.5)
    return bool(fit >= FIELD_FIT * stats.size / (stats.size + HALF_FIELD_CARDS))


class Demand(NamedTuple):
    """How much of one kind of passage a Card must hold."""

    factor: float  # on the usual amount of evidence
    at_least: float
    at_most_share: float = np.inf  # this share of the passage is always enough


# The summary, and the whole focus. A Card that holds most of it passes, however plain its words.
FOCUS = Demand(1.0, 0.0, at_most_share=0.7)
# A focus may have many lines, so each must say more. Raw output has nothing but its lines.
FOCUS_LINE, OUTPUT_LINE = Demand(1.25, 1.2), Demand(1.0, 1.0)
CONTEXT_LINE = Demand(1.0, 0.6)


class Evidence:
    """How much of a query's evidence some entries hold. `table` is their `TermStats.table`."""

    def __init__(self, stats: TermStats, table: Floats) -> None:
        self._stats = stats
        known = stats.certainty * (stats.counts > 0)
        held = (table > 0) * (stats.evidence * known)
        asked = stats.evidence * (1 + UNKNOWN_EXTRA * maturity(stats.size) * (1 - known))
        # A row for each entry, and two for the query itself, so that one sum serves them all.
        self._rows = np.concatenate([held, [asked, stats.evidence]])
        self._share = SHARE + SHARE_PER_TENFOLD * log10(max(stats.size, 1))

    def on_topic(self, passages: Sequence[list[str]], demand: Demand) -> NDArray[np.bool_]:
        """For each entry, whether it holds enough of any passage."""
        if not any(passages):
            return np.zeros(len(self._rows) - 2, bool)
        held, totals, _ = self._sums(passages)
        needed = (demand.factor * self._share * totals**GROWTH).clip(demand.at_least)
        return np.asarray((held >= np.minimum(needed, demand.at_most_share * totals)).any(axis=1))

    def coverage(self, passages: Sequence[list[str]]) -> Floats:
        """For each entry, the largest share that it holds of a passage."""
        held, _, totals = self._sums(passages)
        return np.asarray((held / totals).max(axis=1, initial=0))

    def _sums(self, passages: Sequence[list[str]]) -> tuple[Floats, Floats, Floats]:
        """By passage: what each entry holds, what is asked of it, and all the evidence."""
        sums = self._stats.sum_by_passage(self._rows, passages)
        return sums[:-2], sums[-2], sums[-1]
