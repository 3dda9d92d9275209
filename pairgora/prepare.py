"""Starting Django for a command, and making a site ready: directory, tables and secret key."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import django
from django.conf import settings
from django.core.checks import run_checks
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection
from filelock import FileLock

from core.db import MIGRATION_LOCK
from pairgora import datadir, options
from pairgora.server.gc_tuning import tune_for_starting


def start_django(*, create: bool = True) -> None:
    """Load Django, and leave the database as it is.

    With `create` the data directory is made if it is missing. Without, there must be a site.
    """
    tune_for_starting()
    os.environ["DJANGO_SETTINGS_MODULE"] = "pairgora.settings"
    django.setup()
    if create:
        _make_data_dir()
    elif not _site_exists():
        raise ImproperlyConfigured(
            f"There is no Pairgora site in {site_location()}. Set PAIRGORA_DATA_DIR and "
            "DATABASE_URL as the server has them, or make a site with `pairgora serve`."
        )
    datadir.keep_private(_sqlite_file())


def prepare_site(*, create: bool = False) -> None:
    """Load Django and migrate the site. Only with `create` is one made where there is none.

    It is safe to run beside a server, and from several instances at once.
    """
    start_django(create=create)
    _make_data_dir()  # a site on PostgreSQL may be new to this machine
    # Before migrating, so that an upgrade that cannot start leaves the earlier release working.
    for problem in run_checks(tags=["admission"]):
        raise ImproperlyConfigured(problem.msg)
    with _alone():
        _migrate()
        if not options.text("PAIRGORA_SECRET_KEY"):
            _share_secret_key()


def site_location() -> str:
    """Say where the settings put the site, for messages."""
    folder, file = datadir.data_dir(), _sqlite_file()
    if file is None:
        return f"the database that DATABASE_URL names (with the data directory {folder})"
    return str(folder if file.parent == folder else file)


def _make_data_dir() -> None:
    datadir.data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)


def _sqlite_file() -> Path | None:
    return Path(connection.settings_dict["NAME"]) if connection.vendor == "sqlite" else None


def _site_exists() -> bool:
    file = _sqlite_file()
    if file and not file.is_file():  # connecting would make it
        return False
    return "pairs_pair" in connection.introspection.table_names()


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
