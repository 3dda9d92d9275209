"""The embedded engine: a snapshot on disk, and in memory the changes since it was written."""

import logging
import threading
import time
from contextlib import suppress

from filelock import Timeout

from cards.search.engines.change_log import IndexUnusable, changes_after, latest_position
from cards.search.engines.corpus import IndexTooStale, IndexView
from cards.search.engines.embedded import building
from cards.search.engines.embedded.building import FOREVER
from cards.search.engines.embedded.snapshots import REBUILD, UPDATE, Snapshot, lock, open_snapshot
from core.db import database_work

logger = logging.getLogger(__name__)

FLUSH_LAG = 100  # changes in memory that are worth a new snapshot
PATIENCE_SECONDS = 20.0  # how long seeks wait for a repair; after that they fail at once
# One rebuild erases the hashes of all text that was withdrawn within this time.
PURGE_SECONDS = 24 * 3600.0
_POLL_SECONDS = 0.1


class EmbeddedEngine:
    """The `Engine` on tantivy. There is one in each process."""

    def __init__(self) -> None:
        self.wake: threading.Event | None = None
        self._snapshot: Snapshot | None = None
        self._view: IndexView | None = None
        self._opening, self._updating = threading.Lock(), threading.Lock()
        self._down_since: float | None = None
        self._maintained: IndexView | None = None

    def view(self, *, wait: bool) -> IndexView:
        while True:
            try:
                view = self._current_view()
            except (IndexUnusable, IndexTooStale):
                since = self._down_since = self._down_since or time.monotonic()
                if self.wake is None:
                    self._catch_up(PATIENCE_SECONDS)
                    return self._current_view()
                self.wake.set()
                if not wait or time.monotonic() - since > PATIENCE_SECONDS:
                    raise
                with database_work():  # gives back this thread's connection, for the repair
                    time.sleep(_POLL_SECONDS)
                continue
            self._down_since = None
            if view.lag >= FLUSH_LAG and self.wake is None:
                with suppress(OSError, IndexUnusable):  # the view serves without it
                    self._advance(0, view)
            return view

    def maintain(self) -> None:
        with suppress(Timeout):
            try:
                view = self._current_view()
            except (IndexUnusable, IndexTooStale):
                self._catch_up(0)
                return
            self._down_since = None
            manifest = self._open().manifest
            if manifest.stale_since and abs(time.time() - manifest.stale_since) > PURGE_SECONDS:
                with lock(REBUILD, 0):
                    if self._open().manifest.built_at == manifest.built_at:
                        building.build()
            elif view.lag >= FLUSH_LAG or (
                view is not self._maintained
                and not manifest.stale_since
                and building.leaves_stale_hashes(view.outdated.values(), view.fresh.values())
            ):
                self._advance(0, view)
            self._maintained = view

    def catch_up(self) -> None:
        self._catch_up(FOREVER)

    def rebuild(self) -> None:
        with lock(REBUILD, FOREVER):
            building.build()
        self.catch_up()

    def _catch_up(self, timeout: float) -> None:
        """Write all changes, rebuilding if need be. Wait `timeout` seconds for another writer."""
        try:
            self._advance(timeout)
        except IndexUnusable:
            with lock(REBUILD, timeout):
                try:
                    changes_after(self._open().manifest.position, 0)  # repaired by another?
                except IndexUnusable as error:
                    if latest_position().change_id:
                        logger.warning("Rebuilding the search index: %s.", error)
                    building.build()
            self._advance(timeout)

    def _current_view(self) -> IndexView:
        view = self._start(self._open())
        if latest_position() == view.position:
            return view
        # The query above took a connection, so this thread never waits for one under the lock.
        with self._updating:
            snapshot = self._open()
            try:
                view = self._start(snapshot).updated()
            except IndexUnusable:  # perhaps only the changes in memory were rolled back
                view = IndexView(snapshot.reader, snapshot.manifest.position).updated()
            self._view = view
            return view

    def _start(self, snapshot: Snapshot) -> IndexView:
        """Return the latest view of this snapshot, or a new one with no changes in memory."""
        view = self._view
        if view is None or view.index is not snapshot.reader:
            view = self._view = IndexView(snapshot.reader, snapshot.manifest.position)
        return view

    def _open(self) -> Snapshot:
        snapshot = self._snapshot
        if snapshot is not None and snapshot.is_current():
            return snapshot
        with self._opening:
            if self._snapshot is None or not self._snapshot.is_current():
                self._snapshot = open_snapshot(self._snapshot)
            return self._snapshot

    def _advance(self, timeout: float, view: IndexView | None = None) -> None:
        with lock(UPDATE, timeout):
            snapshot = self._open()
            changes_after(snapshot.manifest.position, 0)
            building.advance(snapshot, view)


embedded_engine = EmbeddedEngine()
