"""`pairgora import`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from pairgora_client.cli.import_output import ImportPrinter
from pairgora_client.cli.remote import Remote, TokenOption, UrlOption, read_project_option
from pairgora_client.cli.remote_import import RemoteSite
from pairgora_client.cli.server_parts import server_part
from pairgora_client.readers.item_file import ItemFile, sample_of
from pairgora_common.errors import invalid
from pairgora_common.import_items import (
    MAX_NAME,
    MAX_SOURCE_URL,
    Ending,
    Options,
    ignored_hashes,
    in_batches,
    listing_of,
)
from pairgora_common.text import clean_text, fingerprint, shorten

if TYPE_CHECKING:
    from pairgora_client.readers.source_reader import SourceReader


def import_cards(
    path: Annotated[
        str,
        typer.Argument(
            help="A git address, or a file, folder or zip: notes in Markdown, reStructuredText, "
            "HTML or Word, GitHub issues or discussions, a Stack Exchange Posts.xml, cq units, "
            "store arguments or an export.",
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
    project: Annotated[
        str, typer.Option(metavar="REMOTE", help="The repository that all the Cards hold in.")
    ] = "",
    no_project: Annotated[
        bool, typer.Option("--no-project", help="Make a repository's Cards hold everywhere.")
    ] = False,
) -> None:
    """Store a source's records as Cards. Run it again to revise those that changed."""
    if len(licence) > MAX_NAME or len(source_url) > MAX_SOURCE_URL:
        raise invalid(
            "licence", "--licence or --source-url is too long; give a name or an address."
        )
    # Here, as the readers' libraries would slow the start of `pairgora --help`.
    from pairgora_client.readers import git
    from pairgora_client.readers.source_reader import SourceReader

    options = Options(
        name="Notes",
        licence=clean_text(licence),
        project=_read_project(project, no_project),
        publish=publish,
        dry_run=dry_run,
    )
    if slug:
        site = server_part("pairgora.commands.local_import:LocalSite", "--pair")(slug, options)
    else:
        site = RemoteSite(Remote.of(url, token), options)
    output = ImportPrinter(options, as_json=as_json)
    with ExitStack() as stack:
        if is_clone := git.is_address(path):
            clone = stack.enter_context(git.cloned(path))
            files, name, place, address = clone.path, clone.name, clone.name, clone.url
        elif (files := Path(path)).exists():
            name, place, address = files.resolve().name, str(files.resolve()), ""
        else:
            raise typer.BadParameter("It does not exist, and is no git address.", param_hint="PATH")
        reader = stack.enter_context(SourceReader(is_clone=is_clone))
        reader.add(files)
        output.warn(reader.warnings)
        about = {
            "name": shorten(clean_text(source or name or "Notes"), MAX_NAME),
            "place": "" if source else fingerprint(place),
            "url": clean_text(source_url) or address,
            "one_note": reader.one_note,
        }
        site.options = options.model_copy(update=about)
        ending = _run(reader, site, output)
    output.close(ending, reader.left_out.sentences())
    if output.tally["refused"]:
        raise typer.Exit(1)


def _read_project(remote: str, no_project: bool) -> str | None:
    if remote and no_project:
        raise invalid("project", "Give --project or --no-project, not both.")
    return "" if no_project else read_project_option(remote) or None


def _run(reader: "SourceReader", site: RemoteSite, output: ImportPrinter) -> Ending | None:
    """Read all the items, and then store them. A dry run has no ending."""
    console = Console(stderr=True)
    # The bar would draw over a list of records on a terminal, and is noise anywhere else.
    lists_records = (output.as_json or site.options.dry_run) and sys.stdout.isatty()
    quiet = lists_records or not console.is_terminal
    with (
        Progress(console=console, disable=quiet, redirect_stdout=False, transient=True) as bar,
        TemporaryFile() as file,
    ):
        item_file, task = ItemFile(file), bar.add_task("Reading", total=reader.cache.count)
        for item in reader:
            item_file.add(item)
            bar.update(task, completed=reader.done)
        site.start(sample_of(item_file, item_file.count))
        if site.options.project is None and reader.is_clone and reader.project:
            site.options = site.options.model_copy(update={"project": reader.project})
        if site.options.import_id:
            listing = listing_of(item_file, site.options)
            site.options = site.options.model_copy(update={"listing": listing})
        bar.reset(task, description="Importing", total=item_file.count)
        for batch in in_batches(item_file):
            output.add(site.store(batch))
            bar.advance(task, len(batch))
        if site.options.dry_run:
            return None
        return site.end(ignored_hashes(reader.ignored, site.options))
