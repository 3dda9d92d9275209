"""The table of `core.spool`. It has no model, so that backups leave it out."""

from collections.abc import Callable

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def _on_postgresql(sql: str) -> Callable[[Apps, BaseDatabaseSchemaEditor], None]:
    def run(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
        if schema_editor.connection.vendor == "postgresql":
            schema_editor.execute(sql)

    return run


CREATE = "CREATE UNLOGGED TABLE IF NOT EXISTS core_spool (key TEXT PRIMARY KEY, record TEXT)"


class Migration(migrations.Migration):
    dependencies = [("core", "0004_outgoing")]
    operations = [
        migrations.RunPython(
            _on_postgresql(CREATE), _on_postgresql("DROP TABLE IF EXISTS core_spool")
        )
    ]
