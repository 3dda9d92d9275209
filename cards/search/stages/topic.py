"""Whether a Card is about what was asked, or merely shares a word or two with it.

Each term of a query is evidence, by its substance and rarity. A Card is on topic if it holds enough
of the evidence of one passage. Words that no Card holds count fully against it.
"""

from collections.abc import Iterable
from math import log10
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cards.search.engines.entries import Floats
from cards.search.stages.term_stats import TermStats
from cards.search.text.vocabulary import maturity

# A Card must hold `share * evidence ** GROWTH`, where one rare word is about 1. The more Cards
# there are, the more of them match by chance, so the share rises with each tenfold.
GROWTH = 0.35
SHARE, SHARE_PER_TENFOLD = 0.62, 0.06
# What a word that no Card holds counts on top, on a site that has seen most words of its field.
UNKNOWN_EXTRA = 1.0
# A focus is from another field if the best Card has too little of the score that one with all its
# terms would have. A new site lacks most words of any field, and asks half with this many Cards.
FIELD_SHARE, HALF_FIELD_CARDS = 0.078, 50


def is_in_field(stats: TermStats, shares: Floats, headlines: Floats | None) -> bool:
    """Where no Card holds much of a written headline either, more of the score is asked."""
    needed = FIELD_SHARE * stats.size / (stats.size + HALF_FIELD_CARDS)
    return bool(shares.max() * (1 if headlines is None else headlines.max() ** 0.5) >= needed)


class Demand(NamedTuple):
    """How strictly one kind of passage is judged."""

    factor: float
    at_least: float
    at_most_share: float = np.inf


# The headline, and the whole focus. A Card that holds most of it passes, however plain its words.
FOCUS = Demand(1.0, 0.0, at_most_share=0.7)
# A pasted log has many lines, so each must say more.
FOCUS_LINE = Demand(1.25, 1.2)
CONTEXT_LINE = Demand(1.0, 0.6)


class Evidence:
    """What some entries hold of a query's evidence. `table` is `TermStats.table` of them."""

    def __init__(self, stats: TermStats, table: Floats) -> None:
        self._stats = stats
        known = stats.certainty * (stats.counts > 0)
        self._held = (table > 0) * (stats.evidence * known)
        self._asked = stats.evidence * (1 + UNKNOWN_EXTRA * maturity(stats.size) * (1 - known))
        self._share = SHARE + SHARE_PER_TENFOLD * log10(max(stats.size, 1))

    def on_topic(self, passages: Iterable[list[str]], demand: Demand) -> NDArray[np.bool_]:
        """For each entry, whether it holds enough of any passage."""
        held, totals = self._sums(passages, self._asked)
        if not totals.size:
            return np.zeros(len(held), bool)
        needed = (demand.factor * self._share * totals**GROWTH).clip(demand.at_least)
        return np.asarray((held >= np.minimum(needed, demand.at_most_share * totals)).any(axis=1))

    def coverage(self, passages: Iterable[list[str]], at_least: float = 0.0) -> Floats:
        """For each entry, the largest share that it holds of a passage. A plain one counts less."""
        held, totals = self._sums(passages, self._stats.evidence)
        return np.asarray((held / totals.clip(at_least)).max(axis=1, initial=0))

    def _sums(self, passages: Iterable[list[str]], asked: Floats) -> tuple[Floats, Floats]:
        sums = self._stats.sum_by_passage(np.vstack([self._held, asked]), passages)
        return sums[:-1], sums[-1]
