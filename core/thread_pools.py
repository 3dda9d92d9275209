"""The threads that answer requests, in pools, so that one kind of waiting stalls no other.

Writes may wait for the write lock, and searches for a rebuild of the index. However many of them
wait, they fill only their own pool. A pool is narrow because the work is mostly Python: more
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
_TURN_SECONDS = 0.05  # the longest that a slow job delays the next
_LONG_QUEUE, _GATHER_SECONDS = 12, 0.1
# A seek lets go of the interpreter dozens of times, and beside a busy thread waits so many seconds
# to get it back. A short wait keeps one seek quick; a long one gets more of a long queue done.
_QUICK_SWITCH, _SLOW_SWITCH = 0.0002, 0.005


class ThreadPool:
    """`patience` is the number of seconds after which a job counts as stuck.

    With `in_turns`, a job waits a moment for the one before it. Two threads that pass the
    interpreter back and forth take a fifth longer than one after the other.
    """

    def __init__(self, name: str, threads: int, patience: float, *, in_turns: bool = False) -> None:
        self.name, self.threads, self.patience = name, threads, patience
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix=name)
        self._busy_since: dict[int, float] = {}
        self._turn = threading.Lock() if in_turns else None
        self._jobs = 0  # waiting or running

    async def run(self, job: Callable[[], T]) -> T:
        context = contextvars.copy_context()
        self._jobs += 1
        if self._turn:
            sys.setswitchinterval(_SLOW_SWITCH if self._jobs > _LONG_QUEUE else _QUICK_SWITCH)
        try:
            loop = asyncio.get_running_loop()
            result = await loop.run_in_executor(self._pool, context.run, self._timed, job)
        finally:
            self._jobs -= 1
        if self._jobs > _LONG_QUEUE:
            # Replies cost less when they go out together: their code stays in the CPU's cache.
            await asyncio.sleep(_GATHER_SECONDS - time.monotonic() % _GATHER_SECONDS)
        return result

    def is_stuck(self) -> bool:
        """Whether every thread is held by a job that should have ended long ago."""
        starts = list(self._busy_since.values())
        return len(starts) == self.threads and time.monotonic() - max(starts) > self.patience

    def give_way(self) -> None:
        """Wait a moment for this pool to be idle. A busy thread beside it slows its every query."""
        until = time.monotonic() + _GIVE_WAY_SECONDS
        while self._busy_since and time.monotonic() < until:
            time.sleep(0.002)

    def _timed(self, job: Callable[[], T]) -> T:
        self._busy_since[threading.get_ident()] = time.monotonic()
        has_turn = self._turn is not None and self._turn.acquire(timeout=_TURN_SECONDS)
        try:
            return job()
        finally:
            if self._turn and has_turn:
                self._turn.release()
            del self._busy_since[threading.get_ident()]


# Longer than any wait for the write lock or for a rebuild.
_LONG_WAIT = 45

CALLERS = ThreadPool("callers", 2, patience=10)  # looking up a token, which every call needs first
READS = ThreadPool("reads", 5, patience=10)  # pages, and tools that only read
SEARCHES = ThreadPool("searches", 3, patience=_LONG_WAIT, in_turns=True)
WRITES = ThreadPool("writes", 3, patience=_LONG_WAIT)
FORMS = ThreadPool("forms", 4, patience=_LONG_WAIT)
POOLS = (CALLERS, READS, SEARCHES, WRITES, FORMS)
# These wait for their readers, so being full says nothing about the site's health.
DOWNLOADS = ThreadPool("downloads", 8, patience=math.inf)
