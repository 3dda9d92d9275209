"""The threads that answer requests, in several pools, so that one kind of waiting stalls no other.

Writes may wait for the write lock, and searches for a rebuild of the index. However many of them
wait, they fill only their own pool. A pool is small because the work is mostly Python: more
threads would only queue for the interpreter, and each keeps a connection to the database.
"""

import asyncio
import contextvars
import math
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

_GIVE_WAY_SECONDS = 0.03
_TURN_SECONDS = 0.05  # the longest that a slow search delays the next
_LONG_QUEUE = 12
# Python's switch interval, in seconds. A search releases the interpreter dozens of times, and
# beside a busy thread it waits one interval each time to get it back. So a short interval keeps
# a single search quick, while a long one gets through a long queue sooner.
_QUICK_SWITCH, _SLOW_SWITCH = 0.0002, 0.005


class ThreadPool:
    """Runs blocking work for the event loop. After `patience` seconds, work counts as stuck."""

    def __init__(self, name: str, threads: int, patience: float) -> None:
        self.name, self.threads, self.patience = name, threads, patience
        self._executor = ThreadPoolExecutor(threads, thread_name_prefix=name)
        self._busy_since: dict[int, float] = {}

    async def run(self, work: Callable[[], T]) -> T:
        loop, context = asyncio.get_running_loop(), contextvars.copy_context()
        return await loop.run_in_executor(self._executor, context.run, self._timed, work)

    def is_stuck(self) -> bool:
        """Whether every thread is held by work that should have ended long ago."""
        starts = list(self._busy_since.values())
        return len(starts) == self.threads and time.monotonic() - max(starts) > self.patience

    def give_way(self) -> None:
        """Wait a moment for this pool to be idle, because a busy thread beside it slows it."""
        until = time.monotonic() + _GIVE_WAY_SECONDS
        while self._busy_since and time.monotonic() < until:
            time.sleep(0.002)

    def _timed(self, work: Callable[[], T]) -> T:
        self._busy_since[threading.get_ident()] = time.monotonic()
        try:
            return work()
        finally:
            del self._busy_since[threading.get_ident()]


class SearchPool(ThreadPool):
    """A pool whose threads take turns, unless one of them is slow.

    Two searches that pass the interpreter back and forth take longer than one after the other.
    docs/benchmarks.md has what the turns and the switch interval gain.
    """

    def __init__(self, name: str, threads: int, patience: float) -> None:
        super().__init__(name, threads, patience)
        self._turn = threading.Lock()
        self._queued = 0  # waiting or running

    async def run(self, work: Callable[[], T]) -> T:
        self._queued += 1
        sys.setswitchinterval(_SLOW_SWITCH if self._queued > _LONG_QUEUE else _QUICK_SWITCH)
        try:
            return await super().run(lambda: self._in_turn(work))
        finally:
            self._queued -= 1

    def _in_turn(self, work: Callable[[], T]) -> T:
        has_turn = self._turn.acquire(timeout=_TURN_SECONDS)
        try:
            return work()
        finally:
            if has_turn:
                self._turn.release()


# Longer than any wait for the write lock or for a rebuild.
_LONG_WAIT = 45

CALLERS = ThreadPool("callers", 2, patience=10)  # looking up a token, which every call needs first
READS = ThreadPool("reads", 5, patience=10)  # pages, and tools that only read
SEARCHES = SearchPool("searches", 3, patience=_LONG_WAIT)
WRITES = ThreadPool("writes", 3, patience=_LONG_WAIT)
FORMS = ThreadPool("forms", 4, patience=_LONG_WAIT)
POOLS = (CALLERS, READS, SEARCHES, WRITES, FORMS)
# These wait for a slow reader or a large file, so being full says nothing about the site's health.
UPLOADS = ThreadPool("uploads", 4, patience=math.inf)
DOWNLOADS = ThreadPool("downloads", 8, patience=math.inf)
