"""The parent process of a server. Even one worker is a child, so that it is replaced if it dies.

It loads neither Django's settings nor any app, so that it stays small.
"""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import uvicorn
from uvicorn.supervisors import Multiprocess

from pairgora import options
from pairgora.logs import logging_config

# Names the folder in which prometheus_client keeps the counts of all workers.
FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_PING_SECONDS, _EXIT_SECONDS = 60, 5


class _Supervisor(Multiprocess):
    failed = False

    def keep_subprocess_alive(self) -> None:
        if self.should_exit.is_set():
            return
        for worker in self.processes:
            worker.child_conn.close()  # our copy would keep a ping to a dying worker waiting
        silent = [worker for worker in self.processes if not worker.is_alive(_PING_SECONDS)]
        for worker in silent:
            worker.process.join(_EXIT_SECONDS)
            worker.kill()
            worker.join()
        # A worker that was not killed but ended with an error could not start, and nor would the
        # next one.
        self.failed = any((worker.exitcode or 0) > 0 for worker in silent)
        if self.failed:
            self.should_exit.set()
        elif silent:
            super().keep_subprocess_alive()

    def terminate_all(self) -> None:
        # Otherwise the port would take connections that nobody answers, until the last call ends.
        for listening in self.sockets:
            listening.close()
        super().terminate_all()


def supervise(listener: socket.socket, workers: int, *, keep_alive: int, grace: int) -> bool:
    """Serve until a signal says to stop. False if a worker could not start."""
    config = uvicorn.Config(
        "pairgora.asgi:application",
        workers=workers,
        http="pairgora.server.connections:TimedConnection",
        log_config=logging_config(options.text("PAIRGORA_LOG_LEVEL")),
        access_log=False,
        server_header=False,
        ws="none",
        lifespan="on",
        forwarded_allow_ips=options.items("PAIRGORA_TRUSTED_PROXIES"),
        timeout_keep_alive=keep_alive,
        timeout_graceful_shutdown=grace,
        timeout_worker_healthcheck=_PING_SECONDS,
    )
    supervisor = _Supervisor(config, sockets=[listener])
    with _metrics_folder():
        supervisor.run()
    return not supervisor.failed


@contextmanager
def _metrics_folder() -> Iterator[None]:
    """Where the workers keep their counts, so that any of them can report the sum."""
    if not options.text("PAIRGORA_METRICS_TOKEN"):
        yield
        return
    with TemporaryDirectory(prefix="pairgora-metrics-") as folder:
        os.environ[FOLDER_VARIABLE] = folder
        yield
