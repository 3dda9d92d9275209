"""The index as of one moment: what an engine has stored, and in memory what changed since."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, repeat
from uuid import UUID

import numpy as np

from cards.search.engines import change_log
from cards.search.engines.entries import (
    PUBLIC,
    Filter,
    Floats,
    Hashes,
    IndexEntry,
    Occurrences,
    audience_label,
    hashes_of,
    index_terms,
    passes,
)
from cards.search.engines.interface import Index
from core.batches import slices
from pairs.models import Pair

MAX_LAG = 2000  # changes that a view holds in memory
_TYPO_SAMPLE = 20  # the entries read to learn which of some spellings exist


class IndexTooStale(OSError):
    """The index lacks too many changes to hold them in memory."""


@dataclass
class _CountDelta:
    """How an audience's counts have changed since the index was written. They may be negative."""

    cards: int = 0
    length: float = 0.0
    holders: Counter[int] = field(default_factory=Counter)  # by the hash of a term

    def add(self, entry: IndexEntry, sign: int) -> None:
        self.cards += sign
        self.length += sign * entry.length
        (self.holders.update if sign > 0 else self.holders.subtract)(entry.hashes.tolist())


@dataclass(frozen=True)
class IndexView:
    """An index together with the changes that it lacks. A newer moment gets a new view."""

    index: Index
    position: change_log.LogPosition
    lag: int = 0  # changes since the index was written
    fresh: dict[str, IndexEntry] = field(default_factory=dict)
    # Entries of the index that have been replaced or removed since.
    outdated: dict[str, IndexEntry] = field(default_factory=dict)
    # Entries whose terms are right in the index, but whose labels or trust have changed.
    relabelled: dict[str, IndexEntry] = field(default_factory=dict)
    delta: dict[str, _CountDelta] = field(default_factory=dict)  # by audience

    def updated(self) -> "IndexView":
        """Return this view with the newer changes. Raises `IndexTooStale` or `IndexUnusable`."""
        card_ids, position = change_log.changes_after(self.position, MAX_LAG + 1 - self.lag)
        if self.lag + len(card_ids) > MAX_LAG:
            raise IndexTooStale
        return self._after(card_ids, position) if card_ids else self

    def _after(self, card_ids: list[UUID], position: change_log.LogPosition) -> "IndexView":
        copies = {**self.fresh}, {**self.outdated}, {**self.relabelled}, {**self.delta}
        view = IndexView(self.index, position, self.lag + len(card_ids), *copies)
        for batch in slices(card_ids, change_log.BATCH):
            entries = change_log.read_changed(batch)
            stored = {entry.key: entry for entry in self.index.by_key(entries)}
            for key, entry in entries.items():
                view._put(key, entry, stored.get(key), self)
        return view

    def _put(
        self, key: str, entry: IndexEntry | None, stored: IndexEntry | None, before: "IndexView"
    ) -> None:
        """Record one changed entry in this new view. `before` is left alone, as others read it."""
        changes = [(self.fresh.pop(key, None), -1), (self.outdated.pop(key, None), 1)]
        self.relabelled.pop(key, None)
        if entry and stored and entry.has_same_terms(stored):
            if entry != stored:
                self.relabelled[key] = entry
        else:
            changes += [(entry, 1), (stored, -1)]
            self.fresh.update({key: entry} if entry else {})
            self.outdated.update({key: stored} if stored else {})
        for one, sign in changes:
            if one:
                delta = self.delta.get(one.audience) or _CountDelta()
                if delta is before.delta.get(one.audience):
                    delta = replace(delta, holders=delta.holders.copy())
                delta.add(one, sign)
                self.delta[one.audience] = delta


class Corpus:
    """The part of a view that one reader may see. Its counts leave out every other Card."""

    def __init__(self, view: IndexView, reader: Pair | None) -> None:
        self._view, self._index = view, view.index
        self._audiences = [PUBLIC, reader.id.hex] if reader else [PUBLIC]
        self._fresh = self._visible(view.fresh.values())
        self._deltas = [view.delta[one] for one in self._audiences if one in view.delta]
        totals = {audience: self._index.totals(audience) for audience in self._audiences}
        self._stored = [audience for audience in totals if totals[audience][0]]
        self._counts: dict[str, int] = {}  # by a term as the engine indexes it
        self._public_size = totals[PUBLIC][0]
        parts = [*totals.values(), *((one.cards, one.length) for one in self._deltas)]
        self.size = sum(cards for cards, _ in parts)
        self.mean_length = max(sum(length for _, length in parts) / max(self.size, 1), 1.0)

    def count(self, terms: Sequence[str]) -> Floats:
        """How many Cards hold each term."""
        hashes = hashes_of(terms)
        names = self._names(hashes)
        stored = self._index.count(names) if names else []
        self._counts.update(zip(names, stored, strict=True))
        for delta in self._deltas:
            stored += map(delta.holders.get, hashes.tolist(), repeat(0))
        counts = np.array(stored, float).reshape(-1, len(terms)).sum(axis=0)
        return np.asarray(counts.clip(0, self.size))

    def candidates(self, weights: dict[str, float], labels: Filter, limit: int) -> list[IndexEntry]:
        """Return the `limit` best stored entries and all in memory. `count` the terms first."""
        names = self._names(hashes_of(weights))
        # The weights hold the reader's own IDF, so the engine's is divided out.
        size = max(self._public_size, self.size)
        counts = np.minimum([self._counts[name] for name in names], size)
        factors = ([*weights.values()] * len(self._stored) / idf(counts, size)).tolist()
        boosts = {name: by for name, by in zip(names, factors, strict=True) if self._counts[name]}
        spare = len(self._visible(self._view.outdated.values()))
        stored = self._index.best(boosts, labels, limit + spare) if boosts else []
        return self._passing(self._current(stored)[:limit] + self._fresh, labels)

    def has_label(self, label: str) -> bool:
        """Say whether any Card may have this label. A no is certain, and a yes is not."""
        in_memory = chain(self._fresh, self._view.relabelled.values())
        return self._index.has_label(label) or any(label in e.labels for e in in_memory)

    def existing(self, terms: Sequence[str]) -> list[str]:
        """Return some of the `terms` that Cards hold, commonest first. Faster than `count`."""
        hashes, entries = hashes_of(terms), list(self._fresh)
        if names := self._names(hashes):
            entries += self._current(self._index.holding_any(names, _TYPO_SAMPLE))
        counts = Occurrences(entries, hashes).entries_per_term()
        return [terms[column] for column in np.argsort(-counts, kind="stable") if counts[column]]

    def by_key(self, keys: Collection[str], labels: Filter) -> list[IndexEntry]:
        labels = [*labels, frozenset(map(audience_label, self._audiences))]
        found = self._current(self._index.by_key(keys, labels)) + self._fresh
        return [entry for entry in self._passing(found, labels) if entry.key in keys]

    def _passing(self, entries: list[IndexEntry], labels: Filter) -> list[IndexEntry]:
        """Filter the entries, and add those that the index left out for their old labels."""
        if not labels:
            return entries
        relabelled = self._visible(self._view.relabelled.values())
        distinct = {entry.key: entry for entry in entries + relabelled}
        return [entry for entry in distinct.values() if passes(entry.labels, labels)]

    def _names(self, hashes: Hashes) -> list[str]:
        return [name for audience in self._stored for name in index_terms(audience, hashes)]

    def _visible(self, entries: Iterable[IndexEntry]) -> list[IndexEntry]:
        return [entry for entry in entries if entry.audience in self._audiences]

    def _current(self, entries: Iterable[IndexEntry]) -> list[IndexEntry]:
        outdated, fresh, relabelled = self._view.outdated, self._view.fresh, self._view.relabelled
        return [
            relabelled.get(entry.key, entry)
            for entry in entries
            if entry.key not in outdated and entry.key not in fresh
        ]


def idf(counts: Floats | int, size: int) -> Floats:
    return np.asarray(np.log1p((size - counts + 0.5) / (counts + 0.5)))
