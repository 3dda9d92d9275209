"""Backups that restore into either database, and into any later release.

A backup is gzipped JSON Lines. The first line names the format and the migrations that its rows
follow. Each table is an object with `model` and `columns`, then one array for each row. The last
line counts the rows. A restore migrates to the backup's state and loads the rows; the usual
migrations take them on from there.
"""

import gzip
import json
import zlib
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from pairgora.prepare import site_location
from pairgora.whole_file import whole_file
from pairgora_common.errors import Refusal, conflict

FORMAT = "pairgora-backup"
VERSION = 1
BATCH = 500
# A site is empty while it has no account, pair or matching identity.
_CONTENT_TABLES = ("auth_user", "pairs_pair", "matching_identity")

Migrations = set[tuple[str, str]]


def write_backup(path: Path) -> int:
    """Write the database as it is, migrated or not, and return the number of rows.

    An earlier backup of that name is replaced only by a whole one.
    """
    if not path.parent.is_dir():
        raise conflict(f"The folder {path.parent} does not exist.")
    if path.exists():
        _require_replaceable(path)
    with (
        whole_file(path) as file,
        _snapshot(),
        gzip.open(file, "wt", compresslevel=3, encoding="ascii") as out,
    ):
        for record in _records():
            out.write(json.dumps(record, default=_encode, separators=(",", ":")) + "\n")
    return int(record["rows"])


def _require_replaceable(path: Path) -> None:
    if not _header_of(path):
        raise conflict(f"{path} exists and is no Pairgora backup; choose another name.")
    if not _holds_content() and _backup_holds_content(path):
        raise conflict(
            f"The site in {site_location()} has no accounts, and {path} is the backup of one that "
            "has. Set PAIRGORA_DATA_DIR and DATABASE_URL as the server has them."
        )


def restore_backup(path: Path, *, replace: bool) -> int:
    """Load a backup, and return its number of rows. The whole file is checked first."""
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
    """Read one moment of the database, without holding up any writer."""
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
    loader = MigrationLoader(connection)
    migrations = set(loader.applied_migrations)
    if migrations - set(loader.graph.nodes):
        raise conflict("This site's database is of a newer Pairgora; back it up with that release.")
    yield {"format": FORMAT, "version": VERSION, "migrations": sorted(migrations)}
    rows = 0
    # The models as these migrations left them, which an earlier release's tables match.
    for model in _models_of(loader.project_state(_latest(loader, migrations)).apps):
        columns = [field.attname for field in model._meta.concrete_fields]
        yield {"model": model._meta.label_lower, "columns": columns}
        for row in model._base_manager.order_by().values_list(*columns).iterator(BATCH):
            rows += 1
            yield row
    yield {"rows": rows}


def _encode(value: object) -> str:
    """Write a value that JSON lacks in the form that its field's `to_python` reads."""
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


def _backup_holds_content(path: Path) -> bool:
    return any(
        isinstance(head, dict)
        and head.get("model", "").replace(".", "_") in _CONTENT_TABLES
        and isinstance(following, list)
        for head, following in pairwise(_read(path))
    )


def _drop_tables() -> None:
    """Drop Pairgora's tables, and leave any others that the database holds."""
    ours = connection.introspection.django_table_names(only_existing=True)
    with connection.schema_editor() as editor:
        for table in [*ours, "django_migrations"]:
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})


def _latest(loader: MigrationLoader, migrations: Migrations) -> list[tuple[str, str]]:
    """Pick those of the migrations that no other of them builds on."""
    nodes = loader.graph.node_map
    return [key for key in migrations if not migrations & {c.key for c in nodes[key].children}]


def _migrate_to(migrations: Migrations) -> Apps:
    executor = MigrationExecutor(connection)
    last = _latest(executor.loader, migrations)
    plan = [step for step in executor.migration_plan(last) if not step[1]]
    executor.migrate(last, plan)
    return executor.loader.project_state(last).apps


def _empty(tables: list[str]) -> None:
    with connection.cursor() as cursor:
        for statement in connection.ops.sql_flush(no_style(), tables):
            cursor.execute(statement)


def _load(apps: Apps, records: Iterator[Any]) -> None:
    """Insert the rows with plain SQL, because saving a model would stamp new times on some rows."""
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
