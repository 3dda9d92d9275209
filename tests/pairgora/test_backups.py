import gzip
import json

from django.apps import apps
from django.db import connection

from pairgora.backups import write_backup

# Django's record of migrations is in the header; the other two hold nothing that must last.
NOT_CARRIED = {"django_migrations", "core_cache", "core_spool"}


def test_a_backup_carries_every_table(transactional_db, tmp_path):
    write_backup(tmp_path / "backup")
    with gzip.open(tmp_path / "backup", "rt") as lines:
        heads = [record for record in map(json.loads, lines) if isinstance(record, dict)]
    carried = {apps.get_model(head["model"])._meta.db_table for head in heads if "model" in head}
    assert carried == set(connection.introspection.table_names()) - NOT_CARRIED
