"""Erase the unkeyed hashes of imported text, which outlived a retraction of that text.

The next run of each import compares its records with their Cards, and stores keyed hashes.
"""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def forget_digests(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    apps.get_model("importing", "ImportedRecord").objects.update(digest="")


class Migration(migrations.Migration):
    dependencies = [("importing", "0002_imported_record")]

    operations = [migrations.RunPython(forget_digests, migrations.RunPython.noop)]
