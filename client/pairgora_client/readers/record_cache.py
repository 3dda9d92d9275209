"""A source's records, kept on disk while they are read.

An answer can stand far from its question, and a replacement before what it replaces. Here each
can find the other, in flat memory.
"""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class CachedRecord:
    source: str  # the name of the module that reads it
    line: int
    file: str
    value: Any


class RecordCache:
    def __init__(self) -> None:
        self.count = 0
        self._db = sqlite3.connect("")  # a temporary file, which goes when it is closed
        self._db.executescript(
            "CREATE TABLE record (label TEXT, data TEXT); CREATE INDEX by_label ON record (label)"
        )

    def put(self, record: CachedRecord, label: str = "") -> None:
        """Add a record. One with a label is found only by `under`, and not by iterating."""
        data = json.dumps([record.source, record.line, record.file, record.value])
        self._db.execute("INSERT INTO record VALUES (?, ?)", (ascii(label), data))
        self.count += not label

    def under(self, label: str) -> Iterator[CachedRecord]:
        """Return the records with this label, in the order in which they were put."""
        query = "SELECT data FROM record WHERE label = ? ORDER BY rowid"
        return (
            CachedRecord(*json.loads(data)) for (data,) in self._db.execute(query, (ascii(label),))
        )

    def __iter__(self) -> Iterator[CachedRecord]:
        return self.under("")

    def close(self) -> None:
        self._db.close()
