"""What seek needs of an engine. It only stores entries and finds candidates; it judges nothing."""

import threading
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Protocol

from cards.search.engines.entries import Filter, IndexEntry

if TYPE_CHECKING:
    from cards.search.engines.corpus import IndexView

MAX_CACHED_AUDIENCES = 1000


class EngineError(OSError):
    """The engine could not read or write its index."""


class Index(Protocol):
    """Stored entries. Terms are given as `entries.index_terms` spells them."""

    def totals(self, audience: str) -> tuple[int, float]:
        """How many entries an audience has, and the sum of their lengths."""

    def count(self, terms: Sequence[str]) -> list[int]:
        """How many entries hold each term."""

    def has_label(self, label: str) -> bool:
        """Say whether any entry may have this label. A no is certain, and a yes is not."""

    def best(self, boosts: dict[str, float], labels: Filter, limit: int) -> list[IndexEntry]:
        """The top entries by BM25, with each term's score multiplied by its boost."""

    def holding_any(self, terms: Sequence[str], limit: int) -> list[IndexEntry]: ...

    def by_key(self, keys: Collection[str], labels: Filter = ()) -> list[IndexEntry]: ...


class Engine(Protocol):
    """A search engine. While its index is away, methods raise `OSError` or `IndexUnusable`."""

    # Wakes the job that calls `maintain`. Without that job it is None, and seeks do the writing.
    wake: threading.Event | None

    def view(self, *, wait: bool) -> "IndexView":
        """Return the index with every committed change. With `wait`, wait for a short repair."""

    def maintain(self) -> None:
        """Do the upkeep that is due, unless another process is at it."""

    def catch_up(self) -> None:
        """Store every change so far, after a rebuild if the index is missing or damaged."""

    def rebuild(self) -> None:
        """Index every Card afresh. The old index serves until the new one is whole."""
