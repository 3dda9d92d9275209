"""What seek needs of an engine. It only stores entries and finds candidates; it judges nothing."""

import threading
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Protocol

from cards.search.engines.entries import Entry, Filter

if TYPE_CHECKING:
    from cards.search.engines.corpus import View

MAX_CACHED_AUDIENCES = 1000


class EngineError(OSError):
    """The engine could not read or write its index."""


class Index(Protocol):
    """Stored entries. Terms are given as `entries.filed` spells them."""

    def totals(self, audience: str) -> tuple[int, float]:
        """How many entries an audience has, and the sum of their lengths."""

    def count(self, terms: Sequence[str]) -> list[int]:
        """How many entries hold each term."""

    def has_label(self, label: str) -> bool:
        """False only if no entry has it."""

    def best(self, boosts: dict[str, float], labels: Filter, limit: int) -> list[Entry]:
        """The top entries by BM25, with each term's score multiplied by its boost."""

    def holding_any(self, terms: Sequence[str], limit: int) -> list[Entry]: ...

    def by_key(self, keys: Collection[str], labels: Filter = ()) -> list[Entry]: ...


class Engine(Protocol):
    """Its methods raise `OSError` or `source.Unusable` while the index cannot be had."""

    # Set while a thread calls `tend`, and wakes that thread. Seeks then never write the index.
    wake: threading.Event | None

    def view(self, *, wait: bool) -> "View":
        """The index with every committed change. With `wait`, a short repair is waited for."""

    def tend(self) -> None:
        """Do the upkeep that is due, unless another process is at it."""

    def catch_up(self) -> None:
        """Store every change so far, after a rebuild if the index is missing or damaged."""

    def rebuild(self) -> None:
        """Index every Card afresh. The old index serves until the new one is whole."""
