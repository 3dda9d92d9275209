"""On PostgreSQL, counting a call must not wait for the disk. A crash empties the table."""

from django.db import migrations


def _make(kind):
    def alter(apps, schema_editor):
        if schema_editor.connection.vendor == "postgresql":
            schema_editor.execute(f"ALTER TABLE core_ratewindow SET {kind}")

    return alter


class Migration(migrations.Migration):
    dependencies = [("core", "0002_cache_table")]
    operations = [migrations.RunPython(_make("UNLOGGED"), _make("LOGGED"))]
