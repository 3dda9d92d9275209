"""An operator's command never destroys, and leaves nothing for other users to read."""

import gzip
import json
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import psycopg
import pytest

from tests.conftest import POSTGRES
from tests.support.site import Site

STORED = Path(__file__).parents[1] / "stored"
on_sqlite = pytest.mark.skipif(bool(POSTGRES), reason="It works on SQLite's own file.")


def database_of(site):
    return closing(sqlite3.connect(site.data_dir / "pairgora.sqlite3", isolation_level=None))


@pytest.fixture
def good_backup(tmp_path):
    return shutil.copy(STORED / "0.2.0.backup.gz", tmp_path / "nightly.gz")


@pytest.mark.parametrize(
    "command",
    [
        "backup nightly.gz",
        "pair invite",
        "export --pair ada",
        "manage dumpdata",
        "manage showmigrations",
    ],
)
def test_a_command_refuses_where_there_is_no_site(tmp_path, good_backup, command):
    site = Site(tmp_path / "typo")
    done = site.run(*command.split(), check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"no Pairgora site in {site.data_dir}" in done.stderr
    assert not site.data_dir.exists()
    assert good_backup.read_bytes() == (STORED / "0.2.0.backup.gz").read_bytes()


def test_an_empty_site_does_not_replace_the_backup_of_a_real_one(make_site, good_backup):
    """Such a site is what a command of release 0.2.0 left in the default folder."""
    done = make_site().run("backup", good_backup, check=False)
    assert (done.returncode, "has no accounts" in done.stderr) == (1, True)
    assert good_backup.read_bytes() == (STORED / "0.2.0.backup.gz").read_bytes()


def test_a_backup_leaves_an_earlier_releases_database_as_it_is(make_site, good_backup, tmp_path):
    def read(path):
        with gzip.open(path, "rt") as lines:
            records = [json.loads(line) for line in lines]
        return records[0]["migrations"], records[-1]["rows"]

    site = make_site()
    # This loads the backup and, unlike the command, does not migrate it any further.
    site.python(
        "from pathlib import Path; from pairgora.backups import restore_backup\n"
        f"restore_backup(Path({str(STORED / '0.1.0.backup.gz')!r}), replace=True)"
    )
    site.run("backup", good_backup)
    assert read(good_backup) == read(STORED / "0.1.0.backup.gz")


def test_a_command_does_not_migrate_under_a_running_server(make_site):
    site = make_site()
    site.run("manage", "migrate", "community", "0006")
    server = psycopg.connect(site.env["DATABASE_URL"]) if POSTGRES else database_of(site)
    with server as database:
        database.execute("SELECT 1 FROM pairs_pair").fetchall()
        done = site.run("pair", "invite", check=False)
    assert (done.returncode, "is in use" in done.stderr) == (1, True)
    assert "Upgrading the site" in site.run("pair", "invite").stderr


@on_sqlite
def test_a_database_of_a_newer_release_is_not_backed_up_in_part(make_site, tmp_path):
    site = make_site()
    with database_of(site) as database:
        database.execute(
            "INSERT INTO django_migrations VALUES (999, 'cards', '9999', '2099-01-01')"
        )
    assert "newer Pairgora" in site.run("backup", tmp_path / "site.gz", check=False).stderr


@on_sqlite
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_backup_leaves_nothing(make_site, good_backup, how):
    site = make_site()
    with database_of(site) as database:
        database.execute(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 2000) "
            "INSERT INTO django_session SELECT i, hex(randomblob(8000)), '2099-01-01' FROM n"
        )
    target = good_backup.with_name("new.gz")
    process = psutil.Popen([*site.program, "backup", target], env=site.env, stdout=subprocess.PIPE)

    def is_writing():
        with suppress(OSError):
            links = Path(f"/proc/{process.pid}/fd").iterdir()
            return any(link.readlink().is_relative_to(target.parent) for link in links)

    while process.poll() is None and not is_writing():
        time.sleep(0.005)
    process.send_signal(how)
    assert process.communicate()[0] == b""
    assert list(target.parent.iterdir()) == [good_backup]


def test_only_the_owner_reads_the_data_directory(make_site):
    site = make_site()
    (site.data_dir / "mail").mkdir()
    (site.data_dir / "mail" / "earlier.log").write_text("A reset link.")
    for path in [site.data_dir, *site.data_dir.rglob("*")]:
        path.chmod(0o755 if path.is_dir() else 0o644)
    site.python(
        "from django.core.mail import send_mail; send_mail('A', 'B', None, ['ada@example.org'])"
    )
    assert len(list((site.data_dir / "mail").iterdir())) == 2
    paths = [site.data_dir, *site.data_dir.rglob("*")]
    assert [path.name for path in paths if path.stat().st_mode & 0o077] == []
