"""Running database work off the event loop."""

from collections.abc import Callable
from typing import TypeVar

from core.db import database_work
from core.thread_pools import CALLERS, ThreadPool

T = TypeVar("T")


async def in_thread(job: Callable[[], T], pool: ThreadPool = CALLERS) -> T:
    """Run a job in a pool's thread. Every call needs the default pool, so never wait in it."""

    def work() -> T:
        with database_work():
            return job()

    return await pool.run(work)
