"""Long acts, done in short transactions so that nobody waits for all of one."""

import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from django.db import connection
from django.db.models import QuerySet

from core import jobs

T = TypeVar("T")

BATCH = 32  # rows in one transaction
PATIENCE_SECONDS = 5


def run_in_batches(step: Callable[[], object]) -> None:
    """Call `step` for as long as it returns true."""
    while step_and_rest(step):
        pass


def run_or_hand_off(step: Callable[[], object], job: jobs.Job) -> None:
    """Call `step` like `run_in_batches`. After a few seconds a server leaves the rest to `job`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while step_and_rest(step):
        if time.monotonic() > deadline and any(job in runner.jobs for runner in set(jobs.running)):
            job.wake()
            return


def step_and_rest(step: Callable[[], object]) -> bool:
    """Call `step`, and return whether there is more to do. If so, rest as long as it took.

    The rest leaves half of the write lock, and of this process's time, to everybody else.
    """
    started = time.monotonic()
    more = bool(step())
    if more and not connection.in_atomic_block:
        time.sleep(time.monotonic() - started)
    return more


def slices(items: list[T], size: int) -> Iterator[list[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def next_batch(rows: QuerySet[Any], size: int = BATCH) -> list[Any]:
    """The keys of some of these rows, in whichever order is cheapest."""
    return list(rows.order_by().values_list("pk", flat=True)[:size])
