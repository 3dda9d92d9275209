"""A real site on loopback and a lean MCP client, for benchmarks and tests alike."""

import http.client
import inspect
import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self
from urllib.parse import urlsplit

import psutil
import psycopg

from core.db import COMMUNITY_LOCK

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parents[2]
LAST_RELEASE = "8ebcc2f"


@contextmanager
def released(commit: str = LAST_RELEASE) -> Iterator[Path]:
    """A folder with the source of an earlier commit, taken from git."""
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True)
    with TemporaryDirectory(prefix="pairgora-release-") as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        yield Path(folder)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def scratch_database(server_url: str, template: str = "") -> Iterator[str]:
    """The URL of a new database on a PostgreSQL server. It is dropped afterwards."""
    name = f"pairgora_{uuid.uuid4().hex[:12]}"
    with psycopg.connect(server_url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}" + (f" TEMPLATE {template}" if template else ""))
    try:
        yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
    finally:
        with psycopg.connect(server_url, autocommit=True) as admin:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Client:
    """Calls tools over one kept connection, at a fraction of the official client's cost."""

    def __init__(self, url: str, token: str = "", path: str = "/api/mcp") -> None:
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
        self.path = path
        self.headers = {"Content-Type": "application/json", "MCP-Protocol-Version": "2025-11-25"}
        if token:
            self.headers["Authorization"] = f"Bearer {token}"

    def call(self, tool: str, **arguments: Any) -> Json:
        """The tool's reply, which for a refusal is `{"error": ...}`."""
        params = {"name": tool, "arguments": arguments}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        try:
            self.connection.request("POST", self.path, body, self.headers)
            response = self.connection.getresponse()
            answer: Json = json.loads(response.read())
        except (OSError, http.client.HTTPException):
            self.connection.close()  # the next call connects again
            raise
        return answer["result"]["structuredContent"] if "result" in answer else answer

    def ok(self, tool: str, **arguments: Any) -> Json:
        reply = self.call(tool, **arguments)
        if "error" in reply:
            raise AssertionError(f"{tool} was refused: {reply['error']}")
        return reply


class Site:
    """One instance: its data directory, its commands and its server. `with` serves it.

    `source` is a folder with another version of Pairgora to run, as `released` gives.
    """

    def __init__(
        self, data_dir: Path, *, workers: int = 1, source: Path | None = None, **env: str
    ) -> None:
        self.data_dir, self.workers, self.port = data_dir, workers, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = data_dir.with_name(f"{data_dir.name}.log")
        self.program = [sys.executable, "-m", "pairgora"]
        ours = ("PAIRGORA_", "DATABASE_URL", "EMAIL_URL", "DJANGO_")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.env |= {"PAIRGORA_DATA_DIR": str(data_dir), "PAIRGORA_RATE_LIMITS": "off", **env}
        if source:
            self.env["PYTHONPATH"] = str(source)
        self.process: subprocess.Popen[bytes] | None = None

    def run(self, *arguments: object, check: bool = True) -> subprocess.CompletedProcess[str]:
        """Run a `pairgora` command on this site."""
        command = [*self.program, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.env, cwd=self.data_dir.parent, capture_output=True, text=True
        )
        if check and done.returncode:
            raise AssertionError(f"pairgora {arguments[0]} failed: {done.stderr[-2000:]}")
        return done

    def python(self, code: str) -> str:
        """What `code` prints in this site's Django shell."""
        return self.run("manage", "shell", "--no-imports", "--command", code).stdout

    def evaluate(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Call a function there. It imports what it needs itself, and its result is JSON."""
        call = f"{function.__name__}(*{arguments!r})"
        head = "from __future__ import annotations\nimport json"
        code = f"{head}\n{inspect.getsource(function)}\nprint(json.dumps({call}))"
        return json.loads(self.python(code))

    def create_pair(self, name: str, *flags: str) -> Json:
        made: Json = json.loads(self.run("pair", "create", name, "--json", *flags).stdout)
        return made

    def client(self, token: str = "", path: str = "/api/mcp") -> Client:
        return Client(self.url, token, path)

    def start(self, *flags: str, wait: float = 600) -> Self:
        serve = ["serve", "--port", str(self.port), "--workers", str(self.workers), *flags]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*self.program, *serve],
                env=self.env,
                cwd=self.data_dir.parent,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + wait
        while self.process.poll() is None and time.monotonic() < deadline:
            if self.health() is not None:
                return self
            time.sleep(0.05)
        self.stop(signal.SIGKILL)
        raise AssertionError(f"The server did not start:\n{self.log.read_text()[-3000:]}")

    def health(self) -> int | None:
        """The status of /healthz, or None if nothing answers."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request("GET", "/healthz")
            return connection.getresponse().status
        except (OSError, http.client.HTTPException):
            return None
        finally:
            connection.close()

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int | None:
        """Signal the server (with SIGKILL its workers too), and return its exit code."""
        process, self.process = self.process, None
        if process is None:
            return None
        family = psutil.Process(process.pid).children() if process.poll() is None else []
        if how != signal.SIGKILL:
            process.send_signal(how)
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        code = process.wait()
        while any(_is_running(child) for child in family):
            time.sleep(0.01)
        return code

    def worker_processes(self) -> list[psutil.Process]:
        assert self.process is not None
        main = psutil.Process(self.process.pid)
        workers = []
        for child in main.children():
            with suppress(psutil.NoSuchProcess):
                workers += [child] if "spawn_main" in " ".join(child.cmdline()) else []
        return workers

    def memory(self) -> list[int]:
        """Resident bytes of the supervisor and of each process below it."""
        assert self.process is not None
        main = psutil.Process(self.process.pid)
        return [one.memory_info().rss for one in (main, *main.children(recursive=True))]

    def worker_memory(self) -> list[int]:
        """Resident bytes of each worker."""
        return [worker.memory_info().rss for worker in self.worker_processes()]

    def __enter__(self) -> Self:
        return self if self.process else self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()


@contextmanager
def write_lock(site: Site) -> Iterator[None]:
    """Hold the lock that every write to the community needs."""
    if url := site.env.get("DATABASE_URL"):
        with psycopg.connect(url) as postgres:
            postgres.execute("SELECT pg_advisory_xact_lock(%s)", [COMMUNITY_LOCK])
            yield
    else:
        with closing(sqlite3.connect(site.data_dir / "pairgora.sqlite3", timeout=60)) as sqlite:
            sqlite.execute("BEGIN IMMEDIATE")
            yield


def _is_running(process: psutil.Process) -> bool:
    try:
        return bool(process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


def client_of_each_worker(site: Site) -> list[Client]:
    """Connects until it holds a connection to every worker process."""
    held: dict[int, Client] = {}
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        client = site.client()
        client.call("pairgora_quota")
        port = client.connection.sock.getsockname()[1]
        for process in site.worker_processes():
            if any(link.raddr and link.raddr.port == port for link in process.net_connections()):
                held.setdefault(process.pid, client)
        if len(held) == site.workers:
            return list(held.values())
    raise SystemExit("One worker never took a connection.")
