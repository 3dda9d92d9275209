"""Write transactions, and the care of connections outside Django's request cycle."""

import logging
import re
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache
from typing import Any

from django.db import (
    DEFAULT_DB_ALIAS,
    InterfaceError,
    OperationalError,
    connection,
    connections,
    transaction,
)
from django.db.backends.base.base import BaseDatabaseWrapper
from filelock import FileLock

from pairgora_common.errors import unavailable

logger = logging.getLogger(__name__)

# Keys of PostgreSQL advisory locks.
COMMUNITY_LOCK = 0x7067_0001
MATCHING_LOCK = 0x7067_0002
MIGRATION_LOCK = 0x7067_0003

LOCK_SECONDS = 20
_line = threading.Lock()  # only one thread of a process polls for its place
_line_file = cache(FileLock)
_thread = threading.local()
_TRUSTED_SECONDS = 0.05  # a connection that has just worked is not tested before the next job

# The time-outs keep a machine that hangs while it holds the lock from stopping all the others.
_TAKE_LOCK = f"""
    SET LOCAL lock_timeout = '{LOCK_SECONDS}s';
    SET LOCAL idle_in_transaction_session_timeout = '60s';
    SELECT pg_advisory_xact_lock(%s)
"""

# The database is away, locked for too long or out of space, or a disk failed.
OUTAGES = (OperationalError, InterfaceError, OSError)


@contextmanager
def writing(lock: int = COMMUNITY_LOCK) -> Iterator[None]:
    """Open a transaction that runs alone among all with the same lock, on any worker.

    Quotas, allowances and the order of the change log all rest on this, and one lock cannot
    deadlock. SQLite's IMMEDIATE transactions exclude each other already. Do slow work before it.
    """
    with ExitStack() as stack:
        with _first_in_line():
            stack.enter_context(transaction.atomic())
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute(_TAKE_LOCK, [lock])
        yield


@contextmanager
def _first_in_line() -> Iterator[None]:
    """Queue for SQLite's write lock, which keeps no queue of its own.

    Without it, a run of short transactions takes the lock again before any sleeping writer looks.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    if not _line.acquire(timeout=LOCK_SECONDS):
        raise OperationalError("database is locked")
    try:
        place = _line_file(f"{connection.settings_dict['NAME']}.line")
        with place.acquire(LOCK_SECONDS, poll_interval=0.005):
            yield
    finally:
        _line.release()


def scrub_after_commit() -> None:
    """Empty SQLite's write-ahead log after the commit, so that erased text leaves it too.

    It gives up soon if a backup is reading; later writes then overwrite the log.
    """

    def scrub() -> None:
        with connection.cursor() as cursor:
            (patience,) = cursor.execute("PRAGMA busy_timeout").fetchone()
            cursor.execute("PRAGMA busy_timeout = 1000")
            try:
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            finally:
                cursor.execute(f"PRAGMA busy_timeout = {patience}")

    if connection.vendor == "sqlite":
        transaction.on_commit(scrub, robust=True)


def rows_of(sql: str, parameters: Sequence[Any] | Mapping[str, Any]) -> list[Any]:
    """Run raw SQL and return its rows.

    This is for the busiest paths, where building and planning a query cost more than running it.
    """
    database = connections[DEFAULT_DB_ALIAS]
    is_observed = database.queries_logged or database.execute_wrappers
    if database.vendor == "sqlite" and database.connection and not is_observed:
        # Django's cursor costs as much as a look-up by index does.
        database.validate_no_broken_transaction()
        with database.wrap_database_errors:
            return list(database.connection.execute(_in_sqlites_style(sql), parameters))
    with database.cursor() as cursor:
        if database.vendor == "postgresql":
            # Django's cursor writes the values into the SQL. With this one the server keeps a plan.
            cursor.cursor = database.Database.Cursor(database.connection)  # type: ignore[attr-defined]
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())


@lru_cache(maxsize=512)
def _in_sqlites_style(sql: str) -> str:
    """Turn the placeholders `%s` and `%(name)s` into `?` and `:name`."""
    names = re.findall(r"%\((\w+)\)s", sql)
    if names:
        return sql % {name: f":{name}" for name in names}
    return sql % (("?",) * sql.replace("%%", "").count("%s"))


@contextmanager
def database_work() -> Iterator[None]:
    """Manage the connection around work in a thread that Django's request signals never reach.

    Gives the connection back afterwards, and turns an outage into a 503 `Refusal`.
    """
    database = connections[DEFAULT_DB_ALIAS]
    if time.monotonic() - getattr(_thread, "worked_at", 0) < _TRUSTED_SECONDS:
        database.health_check_done = True
    else:
        _release(database)
    try:
        yield
        _thread.worked_at = time.monotonic()
    except OUTAGES as error:
        logger.warning("Storage is unavailable: %s", type(error).__name__)
        raise unavailable("Storage") from error
    finally:
        _release(database)


def _release(database: BaseDatabaseWrapper) -> None:
    if not database.in_atomic_block:
        database.close_if_unusable_or_obsolete()
