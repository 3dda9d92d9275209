"""The index as of one moment: what an engine has stored, and in memory what changed since."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from uuid import UUID

import numpy as np

from cards.search.engines import source
from cards.search.engines.entries import (
    PUBLIC,
    Entry,
    Filter,
    Floats,
    Hashes,
    Matches,
    audience_label,
    filed,
    hashes_of,
    passes,
)
from cards.search.engines.interface import Index
from pairs.models import Pair

MAX_LAG = 2000  # changes that a view holds in memory
_TYPO_SAMPLE = 20  # the entries read to learn which of some spellings exist


class Behind(OSError):
    """The index lacks too many changes to hold them in memory."""


@dataclass(frozen=True)
class View:
    index: Index
    mark: source.Mark
    lag: int = 0  # changes since the index was written
    fresh: dict[str, Entry] = field(default_factory=dict)
    outdated: dict[str, Entry] = field(default_factory=dict)  # the index's, to be overlooked

    def followed(self) -> "View":
        """This view with the changes since. Raises `Behind` or `source.Unusable`."""
        card_ids, mark = source.changes_after(self.mark, MAX_LAG + 1 - self.lag)
        if self.lag + len(card_ids) > MAX_LAG:
            raise Behind
        return self._after(card_ids, mark) if card_ids else self

    def _after(self, card_ids: Sequence[UUID], mark: source.Mark) -> "View":
        fresh, outdated = dict(self.fresh), dict(self.outdated)
        for start in range(0, len(card_ids), source.BATCH):
            entries = source.read_changed(card_ids[start : start + source.BATCH])
            stored = {entry.key: entry for entry in self.index.by_key(entries)}
            for key, entry in entries.items():
                fresh.pop(key, None)
                outdated.pop(key, None)
                if entry != stored.get(key):
                    if entry:
                        fresh[key] = entry
                    if key in stored:
                        outdated[key] = stored[key]
        return View(self.index, mark, self.lag + len(card_ids), fresh, outdated)


class Corpus:
    """The part of a view that one reader may see. Its counts leave out every other Card."""

    def __init__(self, view: View, reader: Pair | None) -> None:
        self._view, self._index = view, view.index
        self._audiences = [PUBLIC, reader.id.hex] if reader else [PUBLIC]
        self._fresh = self._visible(view.fresh.values())
        self._outdated = self._visible(view.outdated.values())
        totals = {audience: self._index.totals(audience) for audience in self._audiences}
        self._stored = [audience for audience in totals if totals[audience][0]]
        self._counts: dict[str, int] = {}  # by the name that a term is filed under
        self._public_size = totals[PUBLIC][0]
        self.size = sum(n for n, _ in totals.values()) + len(self._fresh) - len(self._outdated)
        length = sum(length for _, length in totals.values())
        length += sum(e.length for e in self._fresh) - sum(e.length for e in self._outdated)
        self.mean_length = max(length / max(self.size, 1), 1.0)

    def count(self, terms: Sequence[str]) -> Floats:
        """How many Cards hold each term."""
        hashes = hashes_of(terms)
        names = self._names(hashes)
        stored = self._index.count(names) if names else []
        self._counts.update(zip(names, stored, strict=True))
        counts = np.array(stored, float).reshape(len(self._stored), len(terms)).sum(axis=0)
        if self._fresh:
            counts += Matches(self._fresh, hashes).entries_per_term()
        if self._outdated:
            counts -= Matches(self._outdated, hashes).entries_per_term()
        return np.asarray(counts.clip(0, self.size))

    def candidates(self, weights: dict[str, float], labels: Filter, limit: int) -> list[Entry]:
        """About the `limit` best for terms that `count` has seen, and all that are in memory."""
        names = self._names(hashes_of(weights))
        # The weights hold the reader's own IDF, so the engine's is divided out.
        size = max(self._public_size, self.size)
        boosts = {
            name: weight / float(idf(min(self._counts[name], size), size))
            for name, weight in zip(names, [*weights.values()] * len(self._stored), strict=True)
            if self._counts[name]
        }
        stored = self._index.best(boosts, labels, limit + len(self._outdated)) if boosts else []
        return self._current(stored)[:limit] + [e for e in self._fresh if passes(e.labels, labels)]

    def has_label(self, label: str) -> bool:
        """False only if no Card has it."""
        return self._index.has_label(label) or any(label in e.labels for e in self._fresh)

    def existing(self, terms: Sequence[str]) -> list[str]:
        """Some of `terms` that Cards hold, commonest first. Faster than `count` for many."""
        hashes, entries = hashes_of(terms), list(self._fresh)
        if names := self._names(hashes):
            entries += self._current(self._index.holding_any(names, _TYPO_SAMPLE))
        counts = Matches(entries, hashes).entries_per_term()
        return [terms[column] for column in np.argsort(-counts, kind="stable") if counts[column]]

    def by_key(self, keys: Collection[str], labels: Filter) -> list[Entry]:
        labels = [*labels, frozenset(map(audience_label, self._audiences))]
        fresh = [e for e in self._fresh if e.key in keys and passes(e.labels, labels)]
        return self._current(self._index.by_key(keys, labels)) + fresh

    def _names(self, hashes: Hashes) -> list[str]:
        return [name for audience in self._stored for name in filed(audience, hashes)]

    def _visible(self, entries: Iterable[Entry]) -> list[Entry]:
        return [entry for entry in entries if entry.audience in self._audiences]

    def _current(self, entries: Iterable[Entry]) -> list[Entry]:
        view = self._view
        return [e for e in entries if e.key not in view.outdated and e.key not in view.fresh]


def idf(counts: Floats | int, size: int) -> Floats:
    return np.asarray(np.log1p((size - counts + 0.5) / (counts + 0.5)))
