"""An empty, migrated site. On SQLite it is kept between runs, until a migration changes."""

import getpass
import hashlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from django.apps import apps
from filelock import FileLock

from tests.support.site import Site


def prepared(site):
    # Closing moves the write-ahead log into the database file, which is all that tests copy.
    code = (
        "from pairgora.prepare import prepare_site; prepare_site(create=True); "
        "from django.db import connection; connection.close()"
    )
    subprocess.run([sys.executable, "-c", code], env=site.env, check=True)
    return site


def kept_site():
    home = Path(tempfile.gettempdir(), f"pairgora-tests-{getpass.getuser()}")
    home.mkdir(mode=0o700, exist_ok=True)
    kept = home / _digest_of_migrations()
    with FileLock(kept.with_suffix(".lock")):
        if not (kept / "pairgora.sqlite3").exists():
            draft = kept.with_suffix(".draft")
            for folder in (draft, kept):
                shutil.rmtree(folder, ignore_errors=True)
            prepared(Site(draft)).data_dir.rename(kept)
    return Site(kept)


def _digest_of_migrations():
    digest = hashlib.sha256()
    for app in apps.get_app_configs():
        digest.update(app.label.encode())
        for path in sorted(Path(app.path).glob("migrations/*.py")):
            digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()[:20]
