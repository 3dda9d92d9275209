"""An OpenSearch server of a benchmark's or a test's own, on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
import urllib.request
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Self

from tests.support.site import free_port

# The folder that `micromamba create -p FOLDER -c conda-forge opensearch` has filled.
PREFIX = os.environ.get("OPENSEARCH_PREFIX", "")
START_SECONDS = 300


class OpenSearch:
    """One node that may be killed and started again at will."""

    def __enter__(self) -> Self:
        if not PREFIX:
            raise SystemExit("This needs OPENSEARCH_PREFIX; docs/contributing.md says how.")
        self.home = Path(PREFIX, "bin", "opensearch").resolve().parent.parent
        self.folder = Path(tempfile.mkdtemp(prefix="pairgora-opensearch-"))
        self.user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        shutil.copytree(self.home / "config", self.folder / "config")
        (self.home / "plugins").mkdir(exist_ok=True)
        options = self.folder / "config" / "jvm.options"  # they name logs/ in its own folder
        options.write_text(options.read_text().replace("logs/", f"{self.folder}/"))
        if self.user:
            for path in self.folder, *self.folder.rglob("*"):
                shutil.chown(path, self.user)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def new_index_url(self) -> str:
        """A value for PAIRGORA_SEARCH_URL that no other site has."""
        return f"{self.url}/site{uuid.uuid4().hex[:12]}"

    def start(self) -> None:
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": free_port(),
            "path.data": self.folder / "data",
            "path.logs": self.folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        env = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_PATH_CONF": str(self.folder / "config"),
            "OPENSEARCH_JAVA_HOME": str(Path(PREFIX, "lib", "jvm")),
            "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1",
            "OPENSEARCH_TMPDIR": str(self.folder),
        }
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [self.home / "bin" / "opensearch", *(f"-E{k}={v}" for k, v in settings.items())],
                env=env,
                user=self.user,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError):
                self.ask("GET", "/_cluster/health?wait_for_status=yellow")
                return
            time.sleep(0.2)
        self.kill()
        raise SystemExit(f"OpenSearch did not start:\n{(self.folder / 'log').read_text()[-3000:]}")

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def delete_indexes(self, index_url: str) -> None:
        """Delete all that the site with this PAIRGORA_SEARCH_URL has stored."""
        self.ask("DELETE", f"/{index_url.rpartition('/')[2]}-*")

    def ask(self, method: str, path: str) -> str:
        request = urllib.request.Request(self.url + path, method=method)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=60) as response:
            return str(response.read().decode())
