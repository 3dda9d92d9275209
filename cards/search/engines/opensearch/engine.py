"""The engine on OpenSearch.

One process at a time writes the change log into the shared index. Each process holds in memory the
changes that are not written yet.
"""

import logging
import threading
import time

from cards.search.engines import change_log
from cards.search.engines.change_log import IndexUnusable, LogPosition
from cards.search.engines.corpus import IndexTooStale, IndexView
from cards.search.engines.interface import EngineError
from cards.search.engines.opensearch.cluster import Cluster, Progress, Reader
from core.locks import site_lock

logger = logging.getLogger(__name__)

# Changes are written when so many wait, or so long after the last write. Until then, each process
# holds them in memory.
FLUSH_LAG, FLUSH_SECONDS = 50, 10.0
_WRITING, _REBUILDING = "search-write", "search-rebuild"


class OpenSearchEngine:
    """The `Engine` on OpenSearch. There is one in each process."""

    def __init__(self, url: str) -> None:
        self.wake: threading.Event | None = None
        self.cluster = Cluster(url)
        self._updating = threading.Lock()
        self._view: IndexView | None = None
        self._progress: Progress | None = None
        self._is_down = False

    def view(self, *, wait: bool) -> IndexView:
        if self.wake is None:
            try:
                return self._updated_view(self.cluster.progress())
            except (IndexUnusable, IndexTooStale):
                self.catch_up()
                return self._updated_view(self.cluster.progress())
        if self._is_down:  # so that no call waits for a cluster that hangs
            self.wake.set()
            if not wait:
                raise EngineError("The last look at OpenSearch failed.")
        view = self._view
        if view is not None and view.position == change_log.latest_position():
            return view
        return self._updated_view(self._progress or self.cluster.progress())

    def maintain(self) -> None:
        try:
            try:
                progress = self.cluster.progress()
                lag = self._updated_view(progress).lag
                is_due = lag >= FLUSH_LAG or abs(time.time() - progress.written_at) >= FLUSH_SECONDS
            except (IndexUnusable, IndexTooStale):
                lag, is_due = 1, True
            if lag and is_due:
                self._catch_up(wait=False)
                self._updated_view(self.cluster.progress())
        except (EngineError, IndexUnusable, IndexTooStale) as error:
            if not self._is_down:
                logger.warning("The shared search index is unavailable: %r", error)
            self._is_down, self._view, self._progress = True, None, None
        else:
            self._is_down = False

    def catch_up(self) -> None:
        self._catch_up(wait=True)

    def rebuild(self) -> None:
        with site_lock(_REBUILDING, wait=True):
            self._build()

    def _updated_view(self, progress: Progress) -> IndexView:
        with self._updating:
            view = self._view
            if view is None or progress != self._progress:
                view = IndexView(Reader(self.cluster), progress.position)
            try:
                view = view.updated()
            except IndexUnusable:  # perhaps only the changes in memory were rolled back
                view = IndexView(view.index, progress.position).updated()
            self._view, self._progress = view, progress
            return view

    def _catch_up(self, *, wait: bool) -> None:
        try:
            self._advance(wait=wait)
        except IndexUnusable:
            with site_lock(_REBUILDING, wait=wait) as is_mine:
                if not is_mine:
                    return
                try:
                    self._advance(wait=True)  # repaired by another?
                except IndexUnusable as error:
                    if change_log.latest_position().change_id:
                        logger.warning("Rebuilding the search index: %s.", error)
                    self._build()

    def _advance(self, *, wait: bool) -> None:
        with site_lock(_WRITING, wait=wait) as is_mine:
            if is_mine:
                position = self.cluster.progress().position
                if change_log.changes_after(position, 1)[0]:
                    self._write_since(self.cluster.alias, position)

    def _build(self) -> None:
        started, position = time.monotonic(), change_log.latest_position()
        index = self.cluster.create_index()
        self.cluster.write(index, ((entry.key, entry) for entry in change_log.read_all()))
        # Catch up before the swap: other processes have dropped what the old index has from memory.
        with site_lock(_WRITING, wait=True):
            self._write_since(index, position)
            self.cluster.swap_in(index)
        logger.info("Built the shared search index in %.1f s.", time.monotonic() - started)

    def _write_since(self, index: str, position: LogPosition) -> None:
        for entries, reached in change_log.read_since(position):
            self.cluster.write(index, entries.items())
            position = reached
        self.cluster.record_progress(index, Progress(position=position, written_at=time.time()))
