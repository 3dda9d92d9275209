"""The product's settings, on a scratch data directory. TEST_DATABASE_URL selects PostgreSQL."""

import atexit
import os
import shutil
import tempfile

from pairgora.server.gc_tuning import tune_for_starting

tune_for_starting()
for name in [name for name in os.environ if name.startswith("PAIRGORA_") or name == "EMAIL_URL"]:
    del os.environ[name]
scratch = os.environ["PAIRGORA_DATA_DIR"] = tempfile.mkdtemp(prefix="pairgora-test-")
atexit.register(shutil.rmtree, scratch, ignore_errors=True)
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")

from pairgora.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
