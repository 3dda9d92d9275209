"""Starting Django for a command, and making a site ready: directory, tables and secret key."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from filelock import FileLock

from core.db import MIGRATION_LOCK
from pairgora import datadir, options
from pairgora.server.gc_tuning import tune_for_starting


def start_django() -> None:
    tune_for_starting()
    os.environ["DJANGO_SETTINGS_MODULE"] = "pairgora.settings"
    datadir.data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    django.setup()


def prepare_site() -> None:
    """Safe to run beside a server, and from several instances at once."""
    start_django()
    with _alone():
        _migrate()
        if not options.text("PAIRGORA_SECRET_KEY"):
            _share_secret_key()


@contextmanager
def _alone() -> Iterator[None]:
    with FileLock(datadir.data_dir() / "prepare.lock"):
        if connection.vendor != "postgresql":
            yield
            return
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
            try:
                yield
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])


def _migrate() -> None:
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    pending = executor.migration_plan(executor.loader.graph.leaf_nodes())
    migrate = partial(call_command, "migrate", interactive=False, verbosity=0, skip_checks=True)
    # Each of the toolkit's many steps rebuilds every model that is related to users. Before ours
    # exist that is about twice as quick.
    if any(migration.app_label == "oauth2_provider" for migration, _ in pending):
        migrate("oauth2_provider")
    if pending:
        migrate()


def _share_secret_key() -> None:
    from core.models import SiteSecret

    secret, _ = SiteSecret.objects.get_or_create(id=1, defaults={"key": settings.SECRET_KEY})
    settings.SECRET_KEY = secret.key
    datadir.write_fact(datadir.SECRET_KEY, secret.key)
