"""Small records that wait a moment for the write lock, where every worker can read them.

Beside SQLite, which has one writer at a time, each is a file. PostgreSQL serves several machines,
so there each is a row of an unlogged table. Neither waits for a lock or for the disk, and a crash
of the machine may lose them.
"""

import logging
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.db import connection

from core.db import rows_of

logger = logging.getLogger(__name__)

FOLDER = "spool"


def put(key: str, record: str) -> None:
    """Add a record. Of two with one key, either is kept.

    `key` must be fit for a file's name.
    """
    if connection.vendor == "postgresql":
        rows_of(
            "INSERT INTO core_spool VALUES (%s, %s) ON CONFLICT DO NOTHING RETURNING 1",
            [key, record],
        )
        return
    folder = _folder()
    # A record gets its name once it is whole, which an empty one is at once.
    path = folder / (f".{uuid4().hex}" if record else key)
    try:
        try:
            path.write_bytes(record.encode())
        except FileNotFoundError:
            folder.mkdir(0o700, exist_ok=True)
            path.write_bytes(record.encode())
        if record:
            path.replace(folder / key)
    except OSError as error:  # a full disk costs the record, and not the caller's answer
        logger.warning("A record could not be spooled: %s", type(error).__name__)
        with suppress(OSError):
            path.unlink()


def peek(prefix: str, most: int | None = None) -> dict[str, str]:
    """The records whose keys start with `prefix`, by key."""
    if connection.vendor == "postgresql":
        sql = "SELECT key, record FROM core_spool WHERE starts_with(key, %s) LIMIT %s"
        return dict(rows_of(sql, [prefix, most]))
    records = {}
    for path in sorted(_folder().glob(f"{prefix}*"))[:most]:
        with suppress(FileNotFoundError):  # another worker has dropped it
            records[path.name] = path.read_text("utf-8", "replace")
    return records


def drop(keys: Collection[str]) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("DELETE FROM core_spool WHERE key = ANY(%s)", [list(keys)])
        return
    for key in keys:
        (_folder() / key).unlink(missing_ok=True)


def _folder() -> Path:
    folder: Path = settings.PAIRGORA_DATA_DIR / FOLDER
    return folder
