"""Long acts, done in short transactions so that nobody waits for all of one."""

import time
from collections.abc import Callable
from typing import Any

from django.db import connection
from django.db.models import QuerySet

BATCH = 128  # rows in one transaction


def in_turns(step: Callable[[], object]) -> None:
    """Call `step` for as long as it returns true."""
    while take_turn(step):
        pass


def take_turn(step: Callable[[], object]) -> bool:
    """Call `step`. If it returns true there is more to do, so first rest as long as it took.

    Without the rest, other writers would starve: SQLite keeps no queue for its lock.
    """
    started = time.monotonic()
    more = bool(step())
    if more and not connection.in_atomic_block:
        time.sleep(time.monotonic() - started)
    return more


def next_batch(rows: QuerySet[Any], size: int = BATCH) -> list[Any]:
    """The keys of some of these rows, in whichever order is cheapest."""
    return list(rows.order_by().values_list("pk", flat=True)[:size])
