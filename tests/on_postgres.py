"""Run a command with TEST_DATABASE_URL pointing at a throwaway PostgreSQL server."""

import os
import subprocess
import sys

from tests.support.services import Postgres

if __name__ == "__main__":
    with Postgres(durable=False) as postgres:
        sys.exit(
            subprocess.call(sys.argv[1:], env=os.environ | {"TEST_DATABASE_URL": postgres.url})
        )
