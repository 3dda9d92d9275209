"""A PostgreSQL server and an nginx of a benchmark's own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from tests.support.site import Site, free_port

NGINX_SITE = Path(__file__).parents[2] / "deploy" / "nginx.conf"


def find_program(name: str) -> str | None:
    """Debian keeps both programs off a user's PATH."""
    folders = [*sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True), "/usr/sbin"]
    return shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))


def _program(name: str) -> str:
    if found := find_program(name):
        return found
    raise SystemExit(f"This needs {name}; on Debian, install postgresql and nginx-light.")


class Postgres:
    """A server with default settings that may be restarted, or crashed, at will."""

    def __init__(self, *, durable: bool = True) -> None:
        self.tuning = "" if durable else "-c fsync=off -c max_connections=300"

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="pairgora-postgres-"))
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        self.port = free_port()
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} {self.tuning}"
        self._run("pg_ctl", "start", "-w", "-o", options, "-l", str(self.folder / "log"))

    def stop(self, mode: str = "fast") -> None:
        self._run("pg_ctl", "stop", "-w", "-m", mode)

    def _run(self, name: str, *arguments: str) -> None:
        command = [_program(name), "-D", str(self.folder / "data"), *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)


@contextmanager
def nginx(folder: Path, port: int, sites: Sequence[Site]) -> Iterator[None]:
    """Serve the shipped configuration before two instances, with only its addresses changed."""
    config = NGINX_SITE.read_text().replace("listen 80;", f"listen 127.0.0.1:{port};")
    for name, site in zip(("one", "two"), sites, strict=True):
        config = config.replace(f"{name}:8000", f"127.0.0.1:{site.port}")
    config = config.replace("/dev/stdout", str(folder / "nginx.log"))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    main = f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}}"
    (folder / "nginx.conf").write_text(f"{main} http {{ access_log off; {paths}\n{config} }}")
    process = subprocess.Popen([_program("nginx"), "-e", "stderr", "-c", folder / "nginx.conf"])
    try:
        while not _listens(port):
            if process.poll() is not None:
                raise SystemExit("nginx did not start.")
            time.sleep(0.05)
        yield
    finally:
        process.terminate()
        process.wait()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def two_instances(sites: Sequence[Site], database_url: str) -> Iterator[str]:
    """Serve two sites as instances of one, behind nginx. Yields the public URL."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    for site in sites:
        site.env |= {
            "DATABASE_URL": database_url,
            "PAIRGORA_PUBLIC_URL": url,
            "PAIRGORA_TRUSTED_PROXIES": "127.0.0.1",
        }
    with sites[0], sites[1], nginx(sites[0].data_dir.parent, port, sites):
        yield url
