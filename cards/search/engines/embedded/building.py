"""Writing snapshots: a new one from every Card, or the next one from the change log."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from cards.search.engines import change_log
from cards.search.engines.corpus import IndexView
from cards.search.engines.embedded.files import writing_to
from cards.search.engines.embedded.snapshots import (
    REBUILD,
    UPDATE,
    Manifest,
    Snapshot,
    draft,
    lock,
    publish,
)
from cards.search.engines.entries import IndexEntry

logger = logging.getLogger(__name__)

FOREVER = -1.0  # as a lock's timeout


def build() -> None:
    """Index every Card afresh, while the old snapshot serves. Hold the `REBUILD` lock."""
    started, position, count = time.monotonic(), change_log.latest_position(), 0
    with draft(REBUILD) as folder:
        with writing_to(folder) as writer:
            for entry in change_log.read_all():
                writer.add(entry)
                count += 1
        with lock(UPDATE, FOREVER):
            publish(folder, Manifest(position=position))
    if count:
        logger.info("Indexed %d Cards in %.1f s.", count, time.monotonic() - started)


def advance(base: Snapshot, view: IndexView | None = None) -> None:
    """Write the changes since `base` into the next snapshot. Hold the `UPDATE` lock.

    What a `view` of it holds in memory is not read from the database again.
    """
    old = base.manifest
    if change_log.latest_position() == old.position:
        return
    manifest = Manifest(**old.model_dump(exclude={"name", "checksums"}))
    if view is None or view.index is not base.reader:
        view = IndexView(base.reader, old.position)
    in_memory = dict.fromkeys(view.outdated) | view.fresh | view.relabelled, view.position
    with draft(UPDATE, base) as folder:
        with writing_to(folder) as writer:
            written: set[str] = set()
            for entries, manifest.position in chain(
                [in_memory], change_log.read_since(view.position)
            ):
                if not base.is_current():
                    raise change_log.IndexUnusable("it changed during an update")
                before = {entry.key: entry for entry in base.reader.by_key(entries)}
                if leaves_stale_hashes(before.values(), filter(None, entries.values())):
                    manifest.stale_since = manifest.stale_since or time.time()
                for key, entry in entries.items():
                    if key in written or entry != before.get(key):
                        if key in written or key in before:
                            writer.remove(key)
                        if entry:
                            writer.add(entry)
                            written.add(key)
        publish(folder, manifest, base)


def leaves_stale_hashes(replaced: Iterable[IndexEntry], new: Iterable[IndexEntry]) -> bool:
    """Say whether a replaced entry has terms that its Card has lost, which need a purge."""
    left: dict[str, set[int]] = defaultdict(set)
    for entry in replaced:
        left[entry.family].update(entry.hashes.tolist())
    for entry in new:
        if entry.family in left:
            left[entry.family].difference_update(entry.hashes.tolist())
    return any(left.values())
