"""On PostgreSQL, counting a call must not wait for the disk. A crash empties the table."""

from collections.abc import Callable

from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def _make(kind: str) -> Callable[..., None]:
    def alter(apps: object, schema_editor: BaseDatabaseSchemaEditor) -> None:
        if schema_editor.connection.vendor == "postgresql":
            schema_editor.execute(f"ALTER TABLE core_ratewindow SET {kind}")

    return alter


class Migration(migrations.Migration):
    dependencies = [("core", "0002_cache_table")]
    operations = [migrations.RunPython(_make("UNLOGGED"), _make("LOGGED"))]
