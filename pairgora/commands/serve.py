"""`pairgora serve`."""

import os
import signal
import socket
import subprocess
import sys
from typing import Annotated

import typer

from pairgora import options
from pairgora_common.errors import Refusal

GRACE_SECONDS = 20
# Longer than nginx keeps an idle connection to us, so that it never reuses one that we closed.
KEEP_ALIVE_SECONDS = 75


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Worker processes; one per core.")] = 1,
    demo: Annotated[
        bool, typer.Option("--demo", help="Add Cards and pairs that are labelled as examples.")
    ] = False,
    prepare_only: Annotated[bool, typer.Option("--prepare-only", hidden=True)] = False,
) -> None:
    """Prepare the data directory and the database, then serve the site, the API and the tools."""
    if prepare_only:
        from pairgora.server.startup import get_ready

        get_ready(demo=demo)
        return

    from pairgora.server.supervisor import supervise

    with _bind(host, port) as listener:
        shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(
            host, f"[{host}]" if ":" in host else host
        )
        address = options.text("PAIRGORA_PUBLIC_URL") or f"http://{shown}:{port}"
        os.environ["PAIRGORA_PUBLIC_URL"] = address
        _prepare_in_a_child(demo)
        if not supervise(listener, workers, keep_alive=KEEP_ALIVE_SECONDS, grace=GRACE_SECONDS):
            raise typer.Exit(1)


def _bind(host: str, port: int) -> socket.socket:
    """Take the port before anything is prepared or printed. The workers listen on it."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
        message = f"Cannot listen on {host}:{port} ({reason}); choose another --host or --port."
        raise Refusal(409, "conflict", message) from None
    return listener


def _prepare_in_a_child(demo: bool) -> None:
    """Keep Django out of this process, which stays for as long as the site is served."""
    command = [sys.executable, "-P", "-m", "pairgora", "serve", "--prepare-only"]
    same_modules = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([*command, "--demo"] if demo else command, env=same_modules) as child:
        signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    if child.returncode:  # it has said why
        raise typer.Exit(1)
