"""`pairgora export`."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

import typer

from pairgora_client.cli.remote import Remote, TokenOption, UrlOption, read_project_option
from pairgora_client.cli.server_parts import has_server, server_part
from pairgora_client.markdown_folder import MarkdownFolder
from pairgora_common.errors import Refusal, invalid

_SERVER = "pairgora.commands.export"
_LONGEST_WAIT = 120  # seconds, for a rate limit to lift

# Given a project and a cursor, it returns a page of `GET /api/v1/export`.
PageReader = Callable[[str, str], Mapping[str, Any]]


def export(
    slug: Annotated[
        str, typer.Option("--pair", metavar="SLUG", help="On the site's machine: the pair's slug.")
    ] = "",
    folder: Annotated[
        Path | None,
        typer.Option(
            "--markdown",
            metavar="FOLDER",
            file_okay=False,
            help="Write the site's public Cards there, one Markdown file each.",
        ),
    ] = None,
    project: Annotated[
        str, typer.Option(metavar="REMOTE", help="With --markdown: only this repository's Cards.")
    ] = "",
    url: UrlOption = "",
    token: TokenOption = "",
) -> None:
    """Write the public Cards as Markdown, or print everything of one pair as JSON Lines."""
    if folder:
        export_markdown(folder, _page_reader(slug, url, token), read_project_option(project))
    elif slug and not project:
        server_part(f"{_SERVER}:print_pair", "pairgora export --pair")(slug)
    else:
        message = "Give --markdown FOLDER for the public Cards, or --pair SLUG alone for one pair."
        raise invalid("markdown", message)


def _page_reader(slug: str, url: str, token: str) -> PageReader:
    """Choose the site: the one that is named, else the one on this machine, else the connected."""
    is_named = bool(url or token)
    if slug or (has_server() and not is_named and _is_on_the_server()):
        reader: PageReader = server_part(f"{_SERVER}:page_reader", "pairgora export --pair")(slug)
        return reader
    return partial(_fetch_page, Remote.of(url, token))


def _is_on_the_server() -> bool:
    return server_part(f"{_SERVER}:names_a_site", "pairgora export")() or not Remote.find()


def _fetch_page(remote: Remote, project: str, cursor: str) -> Mapping[str, Any]:
    route = f"export?{urlencode({'project': project, 'cursor': cursor})}"
    while True:
        try:
            return remote.call(route, method="GET", timeout=120)
        except Refusal as refusal:
            if refusal.status != 429 or not 0 < (refusal.retry_after or 0) <= _LONGEST_WAIT:
                raise
            typer.echo(f"{refusal.message} Waiting.", err=True)
            time.sleep(refusal.retry_after or 0)


def export_markdown(path: Path, read_page: PageReader, project: str) -> None:
    """Bring the folder in step with the site, and say what changed."""
    folder, cursor = MarkdownFolder(path), ""
    while True:
        page = read_page(project, cursor)
        folder.write(page["results"])
        if not (cursor := page["next_cursor"]):
            break
    # Only after the last page: a run that broke off does not know which Cards are gone.
    folder.remove_the_rest(page["site"], project)
    for sentence in folder.kept:
        typer.echo(sentence, err=True)
    kinds = ("new", "changed", "unchanged", "removed")
    counts = ", ".join(f"{folder.counts[kind]:,} {kind}" for kind in kinds)
    typer.echo(f"The Cards of {page['site']} are in {path}: {counts}.")
