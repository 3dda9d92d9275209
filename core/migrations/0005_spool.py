"""The table of `core.spool`. It has no model, so that backups leave it out."""

from django.db import migrations


def _on_postgresql(sql):
    def run(apps, schema_editor):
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
