"""`pairgora import`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from pairgora_client.cli.import_output import Output
from pairgora_client.cli.import_targets import RemoteSite
from pairgora_client.cli.remote import Remote, TokenOption, UrlOption
from pairgora_client.cli.server_parts import server_part
from pairgora_client.readers.source_reader import SourceReader
from pairgora_common.errors import invalid
from pairgora_common.import_items import (
    MAX_NAME,
    MAX_SOURCE_URL,
    NOTE_SUFFIXES,
    Options,
    in_batches,
)
from pairgora_common.text import clean_text, fingerprint, shorten


def import_cards(
    path: Annotated[
        Path,
        typer.Argument(
            exists=True,
            help="A file, folder or zip: Markdown notes, GitHub issues or discussions, a Stack "
            "Exchange Posts.xml, cq units, store arguments or an export.",
        ),
    ],
    slug: Annotated[
        str,
        typer.Option("--pair", metavar="SLUG", help="On the site's machine, in place of --url."),
    ] = "",
    as_json: Annotated[
        bool, typer.Option("--json", help="Print {line, card_id} or {line, error} for each record.")
    ] = False,
    url: UrlOption = "",
    token: TokenOption = "",
    publish: Annotated[bool, typer.Option("--publish", help="Store the Cards as public.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what each record would become; store nothing.")
    ] = False,
    source_url: Annotated[
        str, typer.Option(metavar="BASE", help="Where PATH is on the web: each Card gets a ref.")
    ] = "",
    licence: Annotated[
        str, typer.Option("--licence", "--license", help="The source's terms, such as CC-BY-4.0.")
    ] = "",
    source: Annotated[
        str, typer.Option(metavar="NAME", help="Know the source by this name, wherever it lies.")
    ] = "",
) -> None:
    """Store a source's records as Cards. Run it again to revise those that changed."""
    if len(licence) > MAX_NAME or len(source_url) > MAX_SOURCE_URL:
        raise invalid(
            "licence", "--licence or --source-url is too long; give a name or an address."
        )
    place, is_note = path.resolve(), path.is_file() and path.suffix.lower() in NOTE_SUFFIXES
    options = Options(
        name=shorten(clean_text(source or place.name or "Notes"), MAX_NAME),
        place="" if source else fingerprint(str(place)),
        url=clean_text(source_url),
        licence=clean_text(licence),
        one_note=clean_text(path.name) if is_note else "",
        publish=publish,
        dry_run=dry_run,
    )
    if slug:
        site = server_part("pairgora.commands.local_import:LocalSite", "--pair")(slug, options)
    else:
        site = RemoteSite(Remote.of(url, token), options)
    output = Output(options, as_json=as_json)
    console = Console(stderr=True)
    # The bar would draw over a list of records on a terminal, and is noise anywhere else.
    quiet = not console.is_terminal or ((as_json or dry_run) and sys.stdout.isatty())
    with (
        Progress(console=console, disable=quiet, redirect_stdout=False, transient=True) as bar,
        SourceReader() as reader,
    ):
        task = bar.add_task("Reading", total=None)
        reader.add(path)
        output.warn(reader.warnings)
        bar.update(task, description="Importing", total=reader.cache.count)
        for batch in in_batches(reader):
            output.add(site.store(batch))
            bar.update(task, completed=reader.done)
        bar.update(task, description="Finishing")
        ending = None if dry_run else site.end()
    output.close(ending)
    if output.tally["refused"]:
        raise typer.Exit(1)
