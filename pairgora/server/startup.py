"""Getting a site ready to be served. `serve` does this in a process that ends afterwards."""

import typer
from django.conf import settings
from django.core.checks import run_checks
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from pairgora import datadir
from pairgora.prepare import prepare_site
from pairgora_common.errors import Refusal


def get_ready(*, demo: bool) -> None:
    """Migrate, check the settings, bring the index up to date, and print the site's links."""
    prepare_site(create=True, expect_migrations=True)
    datadir.write_fact(datadir.ADDRESS, settings.PAIRGORA_PUBLIC_URL)

    from cards.search import catch_up
    from community.staff import needs_setup
    from core.links import absolute_url
    from pairs.one_time_links import Purpose, make_link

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
    connection.close()  # which also empties SQLite's write-ahead log of what migrations erased
    typer.echo("\n".join(f"{label}: {value}" for label, value in lines.items()))
