"""Where the counters of `core.ratelimit` are kept.

They are rows of `RateWindow`. But a SQLite database has one writer at a time, and a read must not
wait for it. So there the windows that reads are counted in have a small file of their own, which
the workers share and which no backup needs.
"""

import re
import sqlite3
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import OperationalError, connection
from filelock import FileLock

from core.db import rows_of

FILE = "limits.sqlite3"
CLOCK_SKEW_SECONDS = 10  # between instances

_CREATE = """
    PRAGMA journal_mode=WAL;
    PRAGMA synchronous=NORMAL;
    CREATE TABLE IF NOT EXISTS core_ratewindow
        ("key" TEXT PRIMARY KEY, ends_at INTEGER, calls INTEGER) WITHOUT ROWID
"""
# A window that ends later than a new one would was opened by a clock that ran ahead.
_IS_OPEN = f"""
    core_ratewindow.ends_at > :now AND core_ratewindow.ends_at <= :ends_at + {CLOCK_SKEW_SECONDS}
"""
_COUNT = f"""
    INSERT INTO core_ratewindow ("key", ends_at, calls) VALUES (:key, :ends_at, :calls)
    ON CONFLICT ("key") DO UPDATE SET
        calls = CASE WHEN {_IS_OPEN} THEN core_ratewindow.calls + :calls ELSE :calls END,
        ends_at = CASE WHEN {_IS_OPEN} THEN core_ratewindow.ends_at ELSE :ends_at END
    RETURNING calls, ends_at
"""
_TAKE_BACK = """
    UPDATE core_ratewindow SET calls = calls - :calls WHERE "key" = :key AND ends_at = :ends_at
    RETURNING calls
"""

_thread = threading.local()


@dataclass(frozen=True)
class Counted:
    """Calls that were added to a window."""

    key: str
    calls: int
    total: int
    ends_at: int
    in_file: bool

    def take_back(self) -> None:
        _run(_TAKE_BACK, self.in_file, key=self.key, calls=self.calls, ends_at=self.ends_at)


def count(key: str, calls: int, now: int, seconds: int, *, for_reads: bool) -> Counted:
    """Add to the key's open window, or open one that lasts `seconds`."""
    in_file = for_reads and connection.vendor == "sqlite"
    ((total, ends_at),) = _run(
        _COUNT, in_file, key=key, calls=calls, now=now, ends_at=now + seconds
    )
    return Counted(key, calls, total, ends_at, in_file)


def prune_file(now: float) -> None:
    if connection.vendor == "sqlite":
        _run("DELETE FROM core_ratewindow WHERE ends_at < :now", True, now=now)


def _run(sql: str, in_file: bool, **values: str | float) -> list[Any]:
    if not in_file:
        return rows_of(_in_djangos_style(sql), values)
    try:
        return _file().execute(sql, values).fetchall()
    except sqlite3.DatabaseError as error:
        with suppress(AttributeError):
            del _thread.path  # the next call opens the file anew
        raise OperationalError from error


@cache
def _in_djangos_style(sql: str) -> str:
    return re.sub(r":(\w+)", r"%(\1)s", sql)


def _file() -> sqlite3.Connection:
    """This thread's connection."""
    folder: Path = settings.PAIRGORA_DATA_DIR
    if getattr(_thread, "path", None) != folder:
        # Of two connections that turn WAL on at once, one fails without waiting.
        with FileLock(folder / "limits.lock"):
            _thread.file = sqlite3.connect(folder / FILE, isolation_level=None)
            _thread.file.executescript(_CREATE)
        _thread.path = folder
    file: sqlite3.Connection = _thread.file
    return file
