"""Work that one process at a time does for the whole site."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from zlib import crc32

from django.conf import settings
from django.db import DatabaseError, connection
from filelock import FileLock, Timeout

_NAMED_LOCKS = 0x7067_0010  # the first half of the keys of PostgreSQL advisory locks


@contextmanager
def site_lock(name: str, *, wait: bool) -> Iterator[bool]:
    """Take the lock of this name, and say whether that worked. With `wait` it always does.

    The lock is released when its process ends, however that happens.
    """
    with ExitStack() as stack:
        if connection.vendor == "postgresql":
            key = [_NAMED_LOCKS, crc32(name.encode()) >> 1]
            is_taken = (
                _ask("pg_advisory_lock" if wait else "pg_try_advisory_lock", key) is not False
            )
            if is_taken:
                stack.callback(_release, key)
        else:  # SQLite has all its processes on one machine
            lock = FileLock(Path(settings.PAIRGORA_DATA_DIR) / f"{name}.lock", -1 if wait else 0)
            with suppress(Timeout):
                stack.enter_context(lock)
            is_taken = lock.is_locked
        yield is_taken


def _release(key: list[int]) -> None:
    with suppress(DatabaseError):  # a lost connection has released it
        _ask("pg_advisory_unlock", key)


def _ask(function: str, key: list[int]) -> object:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s, %s)", key)
        return cursor.fetchone()[0]
