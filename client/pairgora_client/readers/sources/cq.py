"""Knowledge units of Mozilla's cq: as JSON, in its server's reply, or in its `local.db`."""

import io
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pairgora_client.readers.json_records import Record
from pairgora_client.readers.markdown import sentence
from pairgora_client.readers.record_cache import CachedRecord, RecordCache
from pairgora_common.errors import Refusal, invalid
from pairgora_common.import_items import NOT_STATED, Item
from pairgora_common.jsondata import MAX_BODY_BYTES, load_json

DATABASE_START = b"SQLite format 3\x00"
_MAX_CHAIN = 50  # of units that each replace the one before
# Only a plain table: a view or a generated column would run the file's own SQL.
_HAS_UNITS = """
    SELECT 1 FROM sqlite_master AS t, pragma_table_xinfo(t.name) AS c
    WHERE t.name = 'knowledge_units' AND t.type = 'table' AND t.rootpage > 0
        AND c.name = 'data' AND c.hidden = 0
"""


def claims(value: dict[str, Any]) -> bool:
    return "insight" in value


def labels(unit: dict[str, Any]) -> list[str]:
    found = ["", f"cq unit {unit.get('id')}"]
    return [*found, f"cq before {unit['superseded_by']}"] if unit.get("superseded_by") else found


def items(record: CachedRecord, cache: RecordCache) -> Iterator[Item]:
    """A superseded unit comes just before its replacement, which revises it."""
    unit = record.value
    if not unit.get("superseded_by"):
        yield from _with_earlier(record, cache)
    elif not _ends_in_a_replacement(unit, cache):
        yield Item(skipped="It is superseded by a unit that is not in this source.")


def _ends_in_a_replacement(unit: dict[str, Any], cache: RecordCache) -> bool:
    for _ in range(_MAX_CHAIN):
        later = next(cache.under(f"cq unit {unit['superseded_by']}"), None)
        if later is None:
            return False
        unit = later.value
        if not unit.get("superseded_by"):
            return not _flags_of(unit)
    return False


def _with_earlier(record: CachedRecord, cache: RecordCache) -> Iterator[Item]:
    """A Card revises one other, so of several units with one replacement only one is kept."""
    chain = [record]
    while len(chain) <= _MAX_CHAIN and not _flags_of(record.value):
        earlier = list(cache.under(f"cq before {chain[-1].value.get('id')}"))
        if not earlier or earlier[0] in chain:
            break
        chain.append(earlier[0])
        for other in earlier[1:]:
            yield Item(line=other.line, file=other.file, skipped="It is superseded.")
    replaces = ""
    for one in reversed(chain):
        try:
            item = _item(one.value)
        except Refusal as refusal:
            item = Item(error=refusal.as_reply()["error"])
        yield item.model_copy(update={"line": one.line, "file": one.file, "replaces": replaces})
        replaces = item.key or replaces


def _flags_of(unit: dict[str, Any]) -> list[str]:
    flags = unit.get("flags")
    listed = flags if isinstance(flags, list) else []
    given = [str(flag.get("reason") if isinstance(flag, dict) else flag).lower() for flag in listed]
    return [reason for reason in ("incorrect", "stale") if any(reason in one for one in given)]


def _item(unit: dict[str, Any]) -> Item:
    if flags := _flags_of(unit):
        return Item(skipped=f"cq has it flagged as {' and '.join(flags)}.")
    key = str(unit.get("id") or "")
    author = _text(unit, "created_by")
    return Item(card=arguments_of(unit), key=key, universal=True, link=f"#{key}", author=author)


def arguments_of(unit: dict[str, Any]) -> dict[str, Any]:
    """A unit advises an action and explains it, but has no cause or repro: it is a method."""
    summary, detail, action = (
        _text(unit, "insight", key) for key in ("summary", "detail", "action")
    )
    if not (summary and action):
        field = "insight.action" if summary else "insight.summary"
        raise invalid(field, f"`{field}` is required and cannot be empty.")
    context = {
        "Domains": _texts(unit, "domains") or _texts(unit, "domain"),
        "Languages": _texts(unit, "context", "languages"),
        "Frameworks": _texts(unit, "context", "frameworks"),
    }
    tags = [tag for values in context.values() for tag in values]
    context["Pattern"] = _texts(unit, "context", "pattern")
    setting = [f"- {label}: {', '.join(values)}" for label, values in context.items() if values]
    return {
        "card_type": "method",
        "front": f"{sentence(summary)} {sentence(action)}",
        "form_fields": {
            "practice": action,
            "when_it_helps": "\n".join([summary, "", *setting]),
            "why_it_works": detail or NOT_STATED,
        },
        "tags": tags,
        "provenance_origin": {
            "kind": "external_source",
            "ref": str(unit.get("id") or ""),
            "description": "A cq knowledge unit",
        },
    }


def _texts(unit: dict[str, Any], *path: str) -> list[str]:
    value: Any = unit
    for depth, key in enumerate(path):
        if not isinstance(value, dict):
            field = ".".join(path[:depth])
            raise invalid(field, f"`{field}` must be an object.")
        value = value.get(key)
        if value is None:
            return []
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in values):
        raise invalid(".".join(path), f"`{'.'.join(path)}` must be text.")
    return [item.strip() for item in values if item.strip()]


def _text(unit: dict[str, Any], *path: str) -> str:
    return "\n".join(_texts(unit, *path))


def database_records(file: io.BufferedReader, path: Path | None) -> Iterator[Record]:
    """Read in place if it has a path, as cq's latest units lie in a log beside the file."""
    with TemporaryDirectory() as folder:
        if path is None:
            path = Path(folder) / "local.db"
            with path.open("wb") as copy:
                shutil.copyfileobj(file, copy)
        try:
            with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
                db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_BODY_BYTES)
                if not db.execute(_HAS_UNITS).fetchone():
                    raise Refusal(422, "unknown_format", "This database is not cq's local.db.")
                rows = db.execute("SELECT CAST(data AS BLOB) FROM knowledge_units")
                yield from (Record(n, _unit_in(data)) for n, (data,) in enumerate(rows, 1))
        except sqlite3.Error as error:
            raise Refusal(422, "unreadable", f"This database cannot be read: {error}.") from None


def _unit_in(data: bytes | None) -> dict[str, Any] | Refusal:
    try:
        unit = load_json(data or b"")
    except Refusal:
        unit = None
    if isinstance(unit, dict) and claims(unit):
        return unit
    return Refusal(422, "invalid_record", "This row holds no knowledge unit.")
