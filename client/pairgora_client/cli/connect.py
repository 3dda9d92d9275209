"""`pairgora connect`."""

import os
import re
from dataclasses import replace
from typing import Annotated

import typer

from pairgora_client.cli.doctor import print_verdict
from pairgora_client.cli.remote import (
    Remote,
    read_client_argument,
    read_token_option,
    read_url_option,
)
from pairgora_client.cli.sign_in import sign_in as sign_in_by_browser
from pairgora_client.setup.clients import CLIENTS, SERVER_NAME, Client
from pairgora_client.setup.configfiles import (
    address_of,
    configured_connection,
    fills_in_token,
    server_of,
    uses_oauth,
)
from pairgora_client.setup.connecting import Setup, plan_connection, plan_removal
from pairgora_client.setup.hooks import earlier_connection, has_hook
from pairgora_client.setup.userfiles import Changes, git_would_add, read_settings
from pairgora_common.addresses import MEMBER_PATH, URL_VARIABLE
from pairgora_common.errors import Refusal

_HOOK_QUESTION = (
    "The hook looks up each command that fails for your agent, and names a Card that fits. Of the "
    "output it sends only phrases that a Card on this site quotes.\nAdd the hook?"
)


def connect(
    client: Annotated[
        str,
        typer.Argument(help=f"One of: {', '.join(CLIENTS)}. By default all that are installed."),
    ] = "",
    url: Annotated[str, typer.Option(help="The site's address, or its MCP address.")] = "",
    token: Annotated[
        str, typer.Option(help="An agent's token, to write into the file; - asks for it.")
    ] = "",
    token_variable: Annotated[
        str, typer.Option(help="The environment variable that the client reads the token from.")
    ] = "",
    oauth: Annotated[
        bool, typer.Option("--oauth", help="Have the client itself sign in, and keep its token.")
    ] = False,
    sign_in: Annotated[
        bool,
        typer.Option(
            "--sign-in", help="Get a token by signing in now; the default if no client is named."
        ),
    ] = False,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address at which to sign in.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")
    ] = False,
    remove: Annotated[
        bool, typer.Option("--remove", help="Take the server, the skill and the hook out again.")
    ] = False,
    hooks: Annotated[
        bool | None,
        typer.Option(
            "--hooks/--no-hooks",
            help="Add the hook, which looks up failed commands. Asked if no client is named.",
        ),
    ] = None,
    hook_token: Annotated[
        str, typer.Option(help="A seek-only token for the hook, as with --oauth; - asks for it.")
    ] = "",
) -> None:
    """Add the server and the skill to your agent clients, keeping the rest of their settings."""
    try:
        clients = [read_client_argument(client)] if client else _installed_clients()
        if remove:
            _remove(clients, dry_run)
            return
        given = _read_options(clients, url, token, token_variable, oauth, sign_in, hook_token)
        if client and (hooks or hook_token) and not clients[0].hooks_file:
            raise ValueError(f"{clients[0].name} runs no command hooks; leave out --hooks.")
        setups = dict.fromkeys(clients, given) if client else _joining_setups(clients, given)
        _plan(setups)  # what would be refused is refused before anyone signs in
        if not dry_run:
            if sign_in or not (client or given.token or given.token_variable or given.oauth):
                setups = _signed_in(setups, anew=sign_in, open_browser=not no_browser)
            if hooks is None and not (client or hook_token):
                hooks = _wants_hook(list(setups))
        if hooks or hook_token:
            setups = {one: replace(s, add_hook=bool(one.hooks_file)) for one, s in setups.items()}
        _apply(setups, dry_run)
    except (Refusal, ValueError) as error:
        problem = str(error)
    except OSError as error:
        problem = f"Cannot change {error.filename or 'a file'}: {error.strerror}."
    else:
        if not (client or dry_run):
            typer.echo()
            print_verdict(clients)
        return
    typer.echo(f"pairgora: {problem}", err=True)
    raise typer.Exit(1)


def _installed_clients() -> list[Client]:
    clients = [client for client in CLIENTS.values() if client.is_installed()]
    if not clients:
        raise ValueError(
            "Found no agent client on this machine; name one: pairgora connect CLIENT --sign-in, "
            f"where CLIENT is one of: {', '.join(CLIENTS)}."
        )
    typer.echo(f"Found {', '.join(client.name for client in clients)}.")
    return clients


def _remove(clients: list[Client], dry_run: bool) -> None:
    changes = Changes()
    for client in clients:
        plan_removal(changes, client)
    for line in changes.apply(dry_run):
        typer.echo(line)


def _read_options(
    clients: list[Client],
    url: str,
    token: str,
    token_variable: str,
    oauth: bool,
    sign_in: bool,
    hook_token: str,
) -> Setup:
    if bool(token) + bool(token_variable) + oauth + sign_in > 1:
        raise ValueError("Choose one of --token, --token-variable, --oauth and --sign-in.")
    if not re.fullmatch(r"([A-Za-z_][A-Za-z0-9_]*)?", token_variable):
        raise ValueError("--token-variable takes the name of a variable, such as PAIRGORA_TOKEN.")
    address = url or os.environ.get(URL_VARIABLE) or _known_address(clients)
    return Setup(
        url=read_url_option(address),
        token=read_token_option(token),
        token_variable=token_variable,
        oauth=oauth or (address.strip().rstrip("/").endswith(MEMBER_PATH) and not sign_in),
        hook_token=read_token_option(hook_token),
    )


def _known_address(clients: list[Client]) -> str:
    """The address that the one named client has already, or else the saved site's."""
    if len(clients) == 1 and (own := address_of(clients[0])):
        return own
    site = Remote.find()
    return site.url if site else ""


def _joining_setups(clients: list[Client], given: Setup) -> dict[Client, Setup]:
    """Return each client's setup. One with the plugin is left alone, and OAuth is kept."""
    setups = {}
    for client in clients:
        if client.plugin_install and client.has_plugin(read_settings(client.settings_file())):
            typer.echo(f"{client.name} has the plugin, so it is left as it is.")
            continue
        known = configured_connection(client)
        stays = known and known.url == given.url and not (given.token or given.token_variable)
        setups[client] = replace(given, oauth=True) if stays and uses_oauth(client) else given
    return setups


def _signed_in(
    setups: dict[Client, Setup], *, anew: bool, open_browser: bool
) -> dict[Client, Setup]:
    """The setups with a new token for each client that needs one."""
    waiting = [one for one, setup in setups.items() if anew or _needs_token(one, setup)]
    if not waiting:
        return setups
    tokens = sign_in_by_browser(setups[waiting[0]].url, waiting, open_browser=open_browser)
    signed_in = dict(setups)
    for client in waiting:
        setup, token = setups[client], tokens[client.key]
        if git_would_add(client.config_file()):
            typer.echo(
                f"git would add {client.config_file().resolve()}, so no token goes there. "
                f"{client.name} signs in by itself instead, as with --oauth."
            )
            signed_in[client] = replace(setup, oauth=True, hook_token=setup.hook_token or token)
        else:
            signed_in[client] = replace(setup, oauth=False, token=token)
    return signed_in


def _needs_token(client: Client, setup: Setup) -> bool:
    """Whether the client lacks a credential that the site accepts."""
    known = configured_connection(client)
    if known is None or known.url != setup.url:
        return True
    if known.token_variable or fills_in_token(client, server_of(client)):
        return False
    token = known.token or earlier_connection(Changes(), client, setup.url).hook_token
    if not token:
        return not setup.oauth
    try:
        Remote(setup.url, token).call("caller", method="GET")
    except Refusal as refusal:
        if refusal.status == 401:
            return True
        raise
    return not (known.token or setup.oauth)


def _wants_hook(clients: list[Client]) -> bool:
    """Ask, unless no client lacks the hook. With nobody there to answer, the answer is no."""
    if all(has_hook(client) for client in clients if client.hooks_file):
        return False
    try:
        return typer.confirm(_HOOK_QUESTION, default=True)
    except typer.Abort as abort:
        if isinstance(abort.__context__, KeyboardInterrupt):
            raise
        typer.echo("\nNo answer, so the hook is left out; --hooks adds it.")
        return False


def _plan(setups: dict[Client, Setup]) -> tuple[Changes, list[str]]:
    changes = Changes()
    return changes, [
        n for one, setup in setups.items() for n in plan_connection(changes, one, setup)
    ]


def _apply(setups: dict[Client, Setup], dry_run: bool) -> None:
    changes, notes = _plan(setups)
    for line in changes.apply(dry_run):
        typer.echo(line)
    for server_url in dict.fromkeys(setup.server_url for setup in setups.values()):
        typer.echo(f"The server `{SERVER_NAME}` is {server_url}.")
    if setups and not dry_run:
        names = " and ".join(client.name for client in setups)
        typer.echo("\n".join([*dict.fromkeys(notes), f"Restart {names} if running."]))
