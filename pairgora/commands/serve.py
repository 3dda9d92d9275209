"""`pairgora serve`."""

import os
import socket
from typing import Annotated

import typer
from django.core.exceptions import ImproperlyConfigured

from pairgora import datadir, options
from pairgora.prepare import prepare_site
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
) -> None:
    """Prepare the data directory and the database, then serve the site, the API and the tools."""
    _check_address(host, port)
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    address = options.text("PAIRGORA_PUBLIC_URL") or f"http://{shown}:{port}"
    os.environ["PAIRGORA_PUBLIC_URL"] = address
    prepare_site(create=True)
    datadir.write_fact(datadir.ADDRESS, address)
    _get_ready(demo)

    from pairgora.server.supervisor import supervise

    if not supervise(host, port, workers, keep_alive=KEEP_ALIVE_SECONDS, grace=GRACE_SECONDS):
        raise typer.Exit(1)


def _check_address(host: str, port: int) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
        message = f"Cannot listen on {host}:{port} ({reason}); choose another --host or --port."
        raise Refusal(409, "conflict", message) from None


def _get_ready(demo: bool) -> None:
    from django.conf import settings
    from django.core.checks import run_checks
    from django.db import connection

    from cards.search import catch_up
    from community.staff import needs_setup
    from core.links import absolute_url
    from pairs.links import Purpose, make_link

    for problem in run_checks():
        if problem.is_serious():
            raise ImproperlyConfigured(f"{problem.msg} {problem.hint or ''}")
    lines = {
        "Pairgora": settings.PAIRGORA_PUBLIC_URL,
        "MCP": absolute_url("/api/mcp"),
        "Data": settings.PAIRGORA_DATA_DIR,
    }
    if demo:
        from community.demo import add_demo_content

        lines["Sign in as an example pair"] = add_demo_content()
    if needs_setup():
        lines["Make the first staff account"] = make_link(Purpose.SETUP)
    try:
        catch_up()
    except Refusal:
        if not settings.PAIRGORA_SEARCH_URL:
            raise
        lines["Search"] = "OpenSearch does not answer; seeks get 503 until it does"
    connection.close()
    typer.echo("\n".join(f"{label}: {value}" for label, value in lines.items()))
