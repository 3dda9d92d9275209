"""Backups that restore into either database, and into any later release.

A backup is gzipped JSON Lines. The first line names the format and the migrations that its rows
follow. Each table is an object with `model` and `columns`, then one array for each row. The last
line counts the rows. A restore migrates to the backup's state and loads the rows; the usual
migrations take them on from there.
"""

import gzip
import json
import os
import tempfile
import zlib
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any

from django.apps import apps as current_apps
from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from pairgora_common.errors import Refusal, conflict

FORMAT = "pairgora-backup"
VERSION = 1
BATCH = 500
# A site is empty while it has no account, pair or matching identity.
_CONTENT_TABLES = ("auth_user", "pairs_pair", "matching_identity")

Migrations = set[tuple[str, str]]


def write_backup(path: Path) -> int:
    """Returns the number of rows. An earlier file of that name is replaced only by a whole one."""
    if path.exists() and not _header_of(path):
        raise conflict(f"{path} exists and is no Pairgora backup; choose another name.")
    if not path.parent.is_dir():
        raise conflict(f"The folder {path.parent} does not exist.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".backup-") as folder:
        draft = Path(folder, path.name)
        draft.touch(mode=0o600)
        with _snapshot(), gzip.open(draft, "wt", compresslevel=3, encoding="ascii") as out:
            for record in _records():
                out.write(json.dumps(record, default=_encode, separators=(",", ":")) + "\n")
        with draft.open("rb+") as written:
            os.fsync(written)
        draft.replace(path)
    return int(record["rows"])


def restore_backup(path: Path, *, replace: bool) -> int:
    """Returns the number of rows. The whole file is checked before the database is touched."""
    migrations, rows = _verify(path)
    loader = MigrationExecutor(connection).loader
    if migrations - set(loader.graph.nodes):
        raise conflict(f"{path} is from a newer Pairgora; upgrade this one first.")
    if not replace and _holds_content():
        raise conflict("This site is not empty; restore into a new one, or pass --replace.")
    if set(loader.applied_migrations) - migrations:
        _drop_tables()
    apps = _migrate_to(migrations)
    models = _models_of(apps)
    with transaction.atomic():
        _empty([model._meta.db_table for model in models])
        _load(apps, islice(_read(path), 1, None))
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), models):
                cursor.execute(statement)
    return rows


@contextmanager
def _snapshot() -> Iterator[None]:
    """One moment of the database, read without holding up any writer."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
    else:
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")  # Django's own would take the write lock
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")


def _models_of(apps: Apps) -> list[type[Model]]:
    every = apps.get_models(include_auto_created=True)
    return [model for model in every if model._meta.managed and not model._meta.proxy]


def _records() -> Iterator[Any]:
    migrations = sorted(MigrationExecutor(connection).loader.applied_migrations)
    yield {"format": FORMAT, "version": VERSION, "migrations": migrations}
    rows = 0
    for model in _models_of(current_apps):
        columns = [field.attname for field in model._meta.concrete_fields]
        yield {"model": model._meta.label_lower, "columns": columns}
        for row in model._base_manager.order_by().values_list(*columns).iterator(BATCH):
            rows += 1
            yield row
    yield {"rows": rows}


def _encode(value: object) -> str:
    """As each field's `to_python` reads it."""
    if isinstance(value, bytes | memoryview):
        return b64encode(value).decode()
    return value.isoformat() if isinstance(value, date) else str(value)


def _damaged(path: Path) -> Refusal:
    return Refusal(422, "damaged", f"{path} is no Pairgora backup, or is damaged or cut short.")


def _read(path: Path) -> Iterator[Any]:
    try:
        with gzip.open(path, "rt", encoding="ascii") as lines:
            yield from map(json.loads, lines)
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError):
        raise _damaged(path) from None


def _header_of(path: Path) -> dict[str, Any] | None:
    try:
        header = next(_read(path), None)
    except Refusal:
        return None
    return header if isinstance(header, dict) and header.get("format") == FORMAT else None


def _verify(path: Path) -> tuple[Migrations, int]:
    header = _header_of(path)
    if header is None:
        raise _damaged(path)
    if header["version"] > VERSION:
        raise conflict(f"{path} is from a newer Pairgora; upgrade this one first.")
    rows, record = 0, None
    for record in _read(path):
        rows += isinstance(record, list)
    if record != {"rows": rows}:
        raise _damaged(path)
    return {(app, name) for app, name in header["migrations"]}, rows


def _holds_content() -> bool:
    with connection.cursor() as cursor:
        for table in set(_CONTENT_TABLES) & set(connection.introspection.table_names()):
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchall():
                return True
    return False


def _drop_tables() -> None:
    """Our own tables only: the database may hold others."""
    ours = connection.introspection.django_table_names(only_existing=True)
    with connection.schema_editor() as editor:
        for table in [*ours, "django_migrations"]:
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})


def _migrate_to(migrations: Migrations) -> Apps:
    executor = MigrationExecutor(connection)
    nodes = executor.loader.graph.node_map
    last = [key for key in migrations if not migrations & {c.key for c in nodes[key].children}]
    plan = [step for step in executor.migration_plan(last) if not step[1]]
    executor.migrate(last, plan)
    return executor.loader.project_state(last).apps


def _empty(tables: list[str]) -> None:
    with connection.cursor() as cursor:
        for statement in connection.ops.sql_flush(no_style(), tables):
            cursor.execute(statement)


def _load(apps: Apps, records: Iterator[Any]) -> None:
    """Plain inserts, because saving a model would stamp new times on some rows."""
    quote = connection.ops.quote_name
    insert, fields = "", list[Any]()
    batch: list[list[Any]] = []
    with connection.cursor() as cursor:
        for record in records:
            if batch and (isinstance(record, dict) or len(batch) == BATCH):
                cursor.executemany(insert, batch)
                batch = []
            if isinstance(record, list):
                values = zip(fields, record, strict=True)
                batch.append([f.get_db_prep_save(f.to_python(v), connection) for f, v in values])
            elif "model" in record:
                meta = apps.get_model(record["model"])._meta
                fields = [meta.get_field(name) for name in record["columns"]]
                names = ", ".join(quote(field.column) for field in fields)
                marks = ", ".join(["%s"] * len(fields))
                insert = f"INSERT INTO {quote(meta.db_table)} ({names}) VALUES ({marks})"
