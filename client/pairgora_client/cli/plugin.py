"""`pairgora plugin`. It starts no Django."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from pairgora_client.cli.connect import client_named
from pairgora_client.cli.remote import UrlOption, read_url_option
from pairgora_client.setup.plugins import INSTALLS, plugin_files
from pairgora_common.addresses import TOKEN_VARIABLE
from pairgora_common.errors import invalid


def plugin(
    client: Annotated[str, typer.Argument(help=f"One of: {', '.join(INSTALLS)}.")],
    folder: Annotated[Path, typer.Argument(file_okay=False, help="Where to write it.")],
    url: UrlOption = "",
    oauth: Annotated[
        bool, typer.Option("--oauth", help=f"Sign in through the browser, not by {TOKEN_VARIABLE}.")
    ] = False,
) -> None:
    """Write a plugin or extension with a site's server, the skill and the hook."""
    key = client_named(client).key
    if key not in INSTALLS:
        raise invalid("client", f"There is a plugin for {', '.join(INSTALLS)}; use `connect`.")
    for name, content in plugin_files(key, read_url_option(url), oauth=oauth).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    typer.echo(f"Wrote {folder}. Install it with:")
    typer.echo(INSTALLS[key].format(shlex.quote(str(folder.absolute()))))
