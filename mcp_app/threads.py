"""Running database work off the event loop."""

from collections.abc import Callable
from typing import TypeVar

from core.db import database_work
from core.thread_pools import CALLERS, ThreadPool

T = TypeVar("T")


async def in_thread(job: Callable[[], T], pool: ThreadPool = CALLERS) -> T:
    """Every call passes through the default pool, so a job there must never wait."""

    def work() -> T:
        with database_work():
            return job()

    return await pool.run(work)
