"""`pairgora serve`."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from pairgora import options
from pairgora_common.errors import Refusal

GRACE_SECONDS = 20
# Longer than nginx keeps an idle connection to us, so that it never reuses one that we closed.
KEEP_ALIVE_SECONDS = 75
_WILDCARDS = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}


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

    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        with _taking_port(host, port):  # before anything is prepared
            listener.bind((host, port))
        named = options.text("PAIRGORA_PUBLIC_URL")
        shown = _WILDCARDS.get(host, f"[{host}]" if ":" in host else host)
        os.environ["PAIRGORA_PUBLIC_URL"] = named or f"http://{shown}:{port}"
        links = _prepare_in_a_child(demo)
        with _taking_port(host, port):  # a server that started meanwhile may have been quicker
            listener.listen()
        typer.echo(links, nl=False)
        if host in _WILDCARDS and not named:
            typer.echo("From other machines: set PAIRGORA_PUBLIC_URL to the address that they use")
        if not supervise(listener, workers, keep_alive=KEEP_ALIVE_SECONDS, grace=GRACE_SECONDS):
            raise typer.Exit(1)


@contextmanager
def _taking_port(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
        message = f"Cannot listen on {host}:{port} ({reason}); choose another --host or --port."
        raise Refusal(409, "conflict", message) from None


def _prepare_in_a_child(demo: bool) -> bytes:
    """Prepare the site, and return its links. Django stays out of this long-lived process."""
    command = [sys.executable, "-P", "-m", "pairgora", "serve", "--prepare-only"]
    command += ["--demo"] if demo else []
    same_modules = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(command, env=same_modules, stdout=subprocess.PIPE) as child:
        signal.signal(signal.SIGTERM, lambda *_: child.terminate())
        links, _ = child.communicate()
    if child.returncode:  # it has said why
        raise typer.Exit(1)
    return links
