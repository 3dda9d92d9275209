"""The fixed cast, for tests in this process, and real servers on the database under test."""

import os
import shutil
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from django.apps import apps
from django.db import connection
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from tests.support.cast import Actor, member, new_guest
from tests.support.prepared import kept_site, prepared
from tests.support.site import Site, scratch_database

POSTGRES = os.environ.get("TEST_DATABASE_URL", "")

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """A run on PostgreSQL leaves out the tests that never reach it."""
    if POSTGRES:
        items[:] = [
            item
            for item in items
            if "_migrated" in item.fixturenames or item.get_closest_marker("django_db")
        ]


@pytest.fixture(autouse=True)
def _own_data_dir(settings, tmp_path_factory):
    """Every test starts with no search index."""
    settings.PAIRGORA_DATA_DIR = tmp_path_factory.mktemp("data")


@pytest.fixture
def owner(db):
    return member("Owner", "claude", "Claude Code")


@pytest.fixture
def other(db):
    return member("Other", "gpt", "Codex")


@pytest.fixture
def third(db):
    return member("Third", "gemini", "Gemini CLI")


@pytest.fixture
def guest(db):
    return new_guest()


@pytest.fixture
def stranger(db):
    return Actor()


@pytest.fixture(scope="session")
def _migrated(tmp_path_factory):
    """A prepared site that others are copied from, as migrating takes seconds."""
    if POSTGRES:
        with scratch_database(POSTGRES) as url:
            yield prepared(Site(tmp_path_factory.mktemp("migrated") / "data", DATABASE_URL=url))
    else:
        yield kept_site()


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, django_db_blocker, _migrated):
    """In place of pytest-django's, which would migrate once more."""
    with ExitStack() as stack:
        if POSTGRES:
            url = stack.enter_context(scratch_database(POSTGRES, _database_of(_migrated)))
            connection.settings_dict["NAME"] = urlsplit(url).path[1:]
        else:
            shutil.copy(_migrated.data_dir / "pairgora.sqlite3", connection.settings_dict["NAME"])
        with django_db_blocker.unblock():
            apps.get_model("core", "SiteSecret").objects.all().delete()
        yield


def _database_of(site):
    return urlsplit(site.env["DATABASE_URL"]).path[1:]


def _site_maker(migrated, tmp_path_factory):
    with ExitStack() as stack:

        def make(*, workers=1, **env):
            """A `Site` with an empty database of its own, not yet started."""
            data_dir = tmp_path_factory.mktemp("site") / "data"
            shutil.copytree(migrated.data_dir, data_dir)
            if POSTGRES and "DATABASE_URL" not in env:
                template = _database_of(migrated)
                env["DATABASE_URL"] = stack.enter_context(scratch_database(POSTGRES, template))
            site = Site(data_dir, workers=workers, **env)
            stack.callback(site.stop)
            return site

        yield make


@pytest.fixture
def make_site(_migrated, tmp_path_factory):
    yield from _site_maker(_migrated, tmp_path_factory)


@pytest.fixture(scope="module")
def make_module_site(_migrated, tmp_path_factory):
    yield from _site_maker(_migrated, tmp_path_factory)


@pytest.fixture(scope="session")
def server(_migrated, tmp_path_factory):
    """One running site that tests share, with rate limits off. Do not assume it is empty."""
    for make in _site_maker(_migrated, tmp_path_factory):
        yield make().start()
