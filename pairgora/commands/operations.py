"""Commands for operators."""

from pathlib import Path
from typing import Annotated

import typer
from django.core.management import execute_from_command_line

from pairgora.prepare import prepare_site, site_location, start_django

# These must see the database as it is, or need none.
_WITHOUT_MIGRATING = {"check", "help", "makemigrations", "migrate", "showmigrations", "sqlmigrate"}
_MAKING_A_SITE = {"createsuperuser", "runserver"}


def backup(file: Annotated[Path, typer.Argument(help="Where to write it.")]) -> None:
    """Write the whole site to one file. It changes nothing, and is safe while serving."""
    start_django(create=False)
    from pairgora.backups import write_backup

    typer.echo(f"Wrote {write_backup(file):,} rows to {file}.")


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `backup` wrote.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Erase what the database holds now.")
    ] = False,
) -> None:
    """Load a backup into an empty site, on SQLite or PostgreSQL. Stop the servers first."""
    start_django()
    from pairgora.backups import restore_backup

    rows = restore_backup(file, replace=replace)
    prepare_site(expect_migrations=True)
    typer.echo(f"Restored {rows:,} rows from {file}.\nThe site is in {site_location()}.")


def reindex() -> None:
    """Build this instance's search index anew from the database. Safe while serving."""
    prepare_site()
    from cards.search import embed_backlog, rebuild

    rebuild()
    embed_backlog()
    typer.echo("The search index is rebuilt.")


def manage(context: typer.Context) -> None:
    """Run one of Django's management commands, such as changepassword."""
    command = context.args[0] if context.args else "help"
    if command in _WITHOUT_MIGRATING or command.startswith("-"):
        start_django(create=command != "showmigrations")
    else:
        prepare_site(create=command in _MAKING_A_SITE)
    execute_from_command_line(["pairgora manage", *context.args])
