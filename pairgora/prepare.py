"""Starting Django for a command, and making a site ready: directory, tables and secret key."""

import os
import sys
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
    datadir.restrict_permissions(_sqlite_file())


def prepare_site(*, create: bool = False, expect_migrations: bool = False) -> None:
    """Load Django and migrate the site. Only with `create` is one made where there is none.

    It is safe to run beside a server, and from several instances at once. Unless the operator
    expects migrations, as of `serve`, they are announced, and refused while the site is in use.
    """
    start_django(create=create)
    _make_data_dir()  # a site on PostgreSQL may be new to this machine
    # Before migrating, so that an upgrade that cannot start leaves the earlier release working.
    for problem in run_checks(tags=["admission"]):
        raise ImproperlyConfigured(problem.msg)
    with _alone():
        if pending := _apps_to_migrate():
            if not expect_migrations:
                _announce_migrations()
            _migrate(pending)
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


def _apps_to_migrate() -> set[str]:
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    pending = executor.migration_plan(executor.loader.graph.leaf_nodes())
    return {migration.app_label for migration, _ in pending}


def _announce_migrations() -> None:
    """Say what is about to happen, or refuse to change the tables under a running server."""
    if not _site_exists():
        sys.stderr.write(f"Making a new site in {site_location()}.\n")
    elif _is_in_use():
        raise ImproperlyConfigured(
            f"The site in {site_location()} is of an earlier release, and is in use. Back it up, "
            "stop its servers, and upgrade it with `pairgora serve` or `pairgora manage migrate`."
        )
    else:
        sys.stderr.write(f"Upgrading the site in {site_location()} to this release.\n")


def _is_in_use() -> bool:
    """Whether another process has the database open."""
    if file := _sqlite_file():
        connection.close()  # the last connection to close removes the write-ahead log
        return Path(f"{file}-wal").exists()
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() "
            "AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
        )
        return bool(cursor.fetchall())


def _migrate(pending: set[str]) -> None:
    migrate = partial(call_command, "migrate", interactive=False, verbosity=0, skip_checks=True)
    # Each of the toolkit's many steps rebuilds every model that is related to users. Before ours
    # exist that is about twice as quick.
    if "oauth2_provider" in pending:
        migrate("oauth2_provider")
    migrate()


def _share_secret_key() -> None:
    from core.models import SiteSecret

    secret, _ = SiteSecret.objects.get_or_create(id=1, defaults={"key": settings.SECRET_KEY})
    settings.SECRET_KEY = secret.key
    datadir.write_fact(datadir.SECRET_KEY, secret.key)
