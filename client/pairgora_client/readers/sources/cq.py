"""Knowledge units of Mozilla's cq: as JSON, in its server's replies, or in a database."""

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
_COLUMNS = """
    SELECT c.name FROM sqlite_master AS t, pragma_table_xinfo(t.name) AS c
    WHERE t.name = 'knowledge_units' AND t.type = 'table' AND t.rootpage > 0 AND c.hidden = 0
"""


def claims(value: dict[str, Any]) -> bool:
    return "insight" in _unit_of(value)


def _unit_of(value: dict[str, Any]) -> dict[str, Any]:
    """Return the unit itself. A server's review listing wraps each, with its `status` beside it."""
    unit = value.get("knowledge_unit")
    return unit | {"status": value.get("status")} if isinstance(unit, dict) else value


def labels(value: dict[str, Any]) -> list[str]:
    unit = _unit_of(value)
    found = ["", f"cq unit {unit.get('id')}"]
    return [*found, f"cq before {unit['superseded_by']}"] if unit.get("superseded_by") else found


def items(record: CachedRecord, cache: RecordCache) -> Iterator[Item]:
    """Yield a unit's item. A superseded one comes just before its replacement, which revises it."""
    unit = _unit_of(record.value)
    if not unit.get("superseded_by"):
        yield from _with_earlier(record, cache)
    elif not _ends_in_a_replacement(unit, cache):
        yield Item(skipped="It is superseded by a unit that is not imported.")


def _ends_in_a_replacement(unit: dict[str, Any], cache: RecordCache) -> bool:
    for _ in range(_MAX_CHAIN):
        later = next(cache.under(f"cq unit {unit['superseded_by']}"), None)
        if later is None:
            return False
        unit = _unit_of(later.value)
        if not unit.get("superseded_by"):
            return not _objection_to(unit)
    return False


def _with_earlier(record: CachedRecord, cache: RecordCache) -> Iterator[Item]:
    """Yield the units that this one replaces, oldest first, and then itself.

    A Card revises one other, so of several units with one replacement only one is kept.
    """
    chain = [record]
    while len(chain) <= _MAX_CHAIN and not _objection_to(_unit_of(record.value)):
        earlier = list(cache.under(f"cq before {_unit_of(chain[-1].value).get('id')}"))
        if not earlier or earlier[0] in chain:
            break
        chain.append(earlier[0])
        for other in earlier[1:]:
            yield Item(line=other.line, file=other.file, skipped="It is superseded.")
    replaces = ""
    for one in reversed(chain):
        try:
            item = _item(_unit_of(one.value))
        except Refusal as refusal:
            item = Item(error=refusal.as_reply()["error"])
        yield item.model_copy(update={"line": one.line, "file": one.file, "replaces": replaces})
        replaces = item.key if item.card else replaces


def _objection_to(unit: dict[str, Any]) -> str:
    """Say why cq itself does not stand behind a unit. Only a server's units have a `status`."""
    status = str(unit.get("status") or "approved").strip().lower()
    if status != "approved":
        return f"cq's review has {'rejected' if status == 'rejected' else 'not approved'} it."
    flags = unit.get("flags")
    listed = flags if isinstance(flags, list) else []
    given = [str(flag.get("reason") if isinstance(flag, dict) else flag).lower() for flag in listed]
    reasons = [reason for reason in ("incorrect", "stale") if any(reason in one for one in given)]
    return f"cq has it flagged as {' and '.join(reasons)}." if reasons else ""


def _item(unit: dict[str, Any]) -> Item:
    key = str(unit.get("id") or "")
    if objection := _objection_to(unit):
        # As a draft, it takes the Card that an earlier run made of it out of the public.
        return Item(skipped=objection, key=key, universal=True, draft=True)
    author = _text(unit, "created_by")
    return Item(card=arguments_of(unit), key=key, universal=True, link=f"#{key}", author=author)


def arguments_of(unit: dict[str, Any]) -> dict[str, Any]:
    """Make a `method` of a unit, which advises an action but has no cause or repro."""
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
    """Yield the units of a client's or a server's database.

    A file with a path is read in place, as cq's latest units lie in a log beside it.
    """
    with TemporaryDirectory() as folder:
        if path is None:
            path = Path(folder) / "local.db"
            with path.open("wb") as copy:
                shutil.copyfileobj(file, copy)
        try:
            with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
                db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_BODY_BYTES)
                columns = {name for (name,) in db.execute(_COLUMNS)}
                if "data" not in columns:
                    raise Refusal(422, "unknown_format", "This database is not one of cq's.")
                status = "CAST(status AS TEXT)" if "status" in columns else "NULL"
                rows = db.execute(f"SELECT CAST(data AS BLOB), {status} FROM knowledge_units")
                yield from (Record(number, _unit_in(*row)) for number, row in enumerate(rows, 1))
        except sqlite3.Error as error:
            raise Refusal(422, "unreadable", f"This database cannot be read: {error}.") from None


def _unit_in(data: bytes | None, status: str | None) -> dict[str, Any] | Refusal:
    try:
        unit = load_json(data or b"")
    except Refusal:
        unit = None
    if isinstance(unit, dict) and claims(unit):
        return {"knowledge_unit": unit, "status": status}
    return Refusal(422, "invalid_record", "This row holds no knowledge unit.")
