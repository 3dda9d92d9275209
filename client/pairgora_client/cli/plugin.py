"""`pairgora plugin`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from pairgora_client.cli.remote import Remote, UrlOption, read_client_argument
from pairgora_client.setup.plugins import PLUGIN_CLIENTS, plugin_files
from pairgora_common.addresses import TOKEN_VARIABLE
from pairgora_common.errors import invalid


def plugin(
    client: Annotated[str, typer.Argument(help=f"One of: {', '.join(PLUGIN_CLIENTS)}.")],
    folder: Annotated[Path, typer.Argument(file_okay=False, help="Where to write it.")],
    url: UrlOption = "",
    oauth: Annotated[
        bool, typer.Option("--oauth", help=f"Sign in through the browser, not by {TOKEN_VARIABLE}.")
    ] = False,
) -> None:
    """Write a plugin or extension with a site's server, the skill and the hook."""
    chosen = read_client_argument(client)
    if not chosen.plugin_install:
        raise invalid(
            "client", f"There is a plugin for {', '.join(PLUGIN_CLIENTS)}; use `connect`."
        )
    for name, content in plugin_files(chosen, Remote.of(url, "").url, oauth=oauth).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    typer.echo(f"Wrote {folder}. Install it with:")
    typer.echo(chosen.plugin_install.format(shlex.quote(str(folder.absolute()))))
