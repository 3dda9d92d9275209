"""Keeping this process's view level with the database, and the snapshot on disk close behind."""

import logging
import threading
import time
from contextlib import suppress

from filelock import Timeout

from cards.search.engines.change_log import IndexUnusable, changes_after, latest_mark
from cards.search.engines.corpus import IndexTooStale, View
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


class Keeper:
    """The embedded `interface.Engine`. There is one in each process."""

    def __init__(self) -> None:
        self.wake: threading.Event | None = None
        self._snapshot: Snapshot | None = None
        self._view: View | None = None
        self._opening, self._following = threading.Lock(), threading.Lock()
        self._down_since: float | None = None
        self._tended: View | None = None

    def view(self, *, wait: bool) -> View:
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

    def tend(self) -> None:
        with suppress(Timeout):
            try:
                view = self._current_view()
            except (IndexUnusable, IndexTooStale):
                self._catch_up(0)
                return
            self._down_since = None
            manifest = self._open().manifest
            if manifest.remains_since and abs(time.time() - manifest.remains_since) > PURGE_SECONDS:
                with lock(REBUILD, 0):
                    if self._open().manifest.built_at == manifest.built_at:
                        building.build()
            elif view.lag >= FLUSH_LAG or (
                view is not self._tended
                and not manifest.remains_since
                and building.leave_remains(view.outdated.values(), view.fresh.values())
            ):
                self._advance(0, view)
            self._tended = view

    def catch_up(self) -> None:
        self._catch_up(FOREVER)

    def rebuild(self) -> None:
        with lock(REBUILD, FOREVER):
            building.build()
        self.catch_up()

    def _catch_up(self, timeout: float) -> None:
        """`timeout` is for another writer to finish."""
        try:
            self._advance(timeout)
        except IndexUnusable:
            with lock(REBUILD, timeout):
                try:
                    changes_after(self._open().manifest.mark, 0)  # repaired by another?
                except IndexUnusable as error:
                    if latest_mark().position:
                        logger.warning("Rebuilding the search index: %s.", error)
                    building.build()
            self._advance(timeout)

    def _current_view(self) -> View:
        view = self._start(self._open())
        if latest_mark() == view.mark:
            return view
        # Only now, when this thread has its connection: it must not wait for one under the lock.
        with self._following:
            snapshot = self._open()
            try:
                view = self._start(snapshot).followed()
            except IndexUnusable:  # perhaps only the changes in memory were rolled back
                view = View(snapshot.reader, snapshot.manifest.mark).followed()
            self._view = view
            return view

    def _start(self, snapshot: Snapshot) -> View:
        """The latest view of the snapshot."""
        view = self._view
        if view is None or view.index is not snapshot.reader:
            view = self._view = View(snapshot.reader, snapshot.manifest.mark)
        return view

    def _open(self) -> Snapshot:
        snapshot = self._snapshot
        if snapshot is not None and snapshot.is_current():
            return snapshot
        with self._opening:
            if self._snapshot is None or not self._snapshot.is_current():
                self._snapshot = open_snapshot(self._snapshot)
            return self._snapshot

    def _advance(self, timeout: float, view: View | None = None) -> None:
        with lock(UPDATE, timeout):
            snapshot = self._open()
            changes_after(snapshot.manifest.mark, 0)
            building.advance(snapshot, view)


keeper = Keeper()
