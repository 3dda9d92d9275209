"""Running database work off the event loop."""

from collections.abc import Callable
from typing import TypeVar

from core.db import database_work
from core.thread_pools import CALLERS, Lane

T = TypeVar("T")


async def in_thread(job: Callable[[], T], lane: Lane = CALLERS) -> T:
    """Every call passes through the default lane, so a job there must never wait."""

    def work() -> T:
        with database_work():
            return job()

    return await lane.run(work)
