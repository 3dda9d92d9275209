"""`pairgora connect`. It starts no Django and makes no data directory."""

import os
import re
import stat
from typing import Annotated, Any, NoReturn
from urllib.parse import urlsplit

import typer

from pairgora_client.cli.remote import read_token_option, read_url_option
from pairgora_client.setup.bundle import hook_program
from pairgora_client.setup.clients import CLIENTS, SERVER_NAME, Client
from pairgora_client.setup.configfiles import (
    Entry,
    connection_of,
    credential_in,
    fills_in_token,
    parse_config,
    server_of,
)
from pairgora_client.setup.hooks import HOOKS, add_hook, remove_hook
from pairgora_client.setup.skill import skill_text
from pairgora_client.setup.userfiles import Changes
from pairgora_common.addresses import MCP_PATH, MEMBER_PATH, URL_VARIABLE, site_address
from pairgora_common.errors import Refusal, invalid
from pairgora_common.tokens import SEEK_PREFIX

_ALIASES = {"claude": "claude-code", "gemini": "gemini-cli", "code": "vscode", "vs-code": "vscode"}
# Keys by which an earlier entry of the same name may have said where its server is.
_ADDRESS_KEYS = ("url", "httpUrl", "command", "args")


def connect(
    client: Annotated[str, typer.Argument(help=f"One of: {', '.join(CLIENTS)}.")],
    url: Annotated[str, typer.Option(help="The site's address, or its MCP address.")] = "",
    token: Annotated[
        str, typer.Option(help="An agent's token, to write into the file; - asks for it.")
    ] = "",
    token_variable: Annotated[
        str, typer.Option(help="The environment variable that the client reads the token from.")
    ] = "",
    oauth: Annotated[
        bool, typer.Option("--oauth", help="Have the client sign in through the browser.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")
    ] = False,
    remove: Annotated[
        bool, typer.Option("--remove", help="Take the server, the skill and the hook out again.")
    ] = False,
    hooks: Annotated[
        bool,
        typer.Option(
            "--hooks", help="Add the hook, which sends the error lines of failed commands, masked."
        ),
    ] = False,
    hook_token: Annotated[
        str, typer.Option(help="A seek-only token for the hook, as with --oauth; - asks for it.")
    ] = "",
) -> None:
    """Add the server and the skill to an MCP client, keeping the rest of its settings."""
    changes = Changes()
    try:
        chosen = client_named(client)
        entry = None
        if not remove:
            address = url or os.environ.get(URL_VARIABLE) or connection_of(chosen).get("url", "")
            entry = _entry(chosen, address, token, token_variable, oauth)
        changes.edit(chosen.config_file(), lambda text: _with_server(chosen, text, entry))
        changes.wanted[chosen.skill_file()] = None if remove else skill_text().encode()
        notes = _plan_hook(changes, chosen, entry, hooks or bool(hook_token), hook_token)
        for line in changes.apply(dry_run):
            typer.echo(line)
    except (Refusal, ValueError) as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"Cannot change {error.filename or chosen.config_file()}: {error.strerror}.")
    if entry:
        typer.echo(f"The server `{SERVER_NAME}` is {entry[chosen.url_key]}.")
    if not dry_run:
        config_file = chosen.config_file()
        if token and entry and os.name == "posix" and config_file.stat().st_mode & stat.S_IROTH:
            notes.append(f"Other users may read the token there; run: chmod 600 {config_file}")
        typer.echo("\n".join([*notes, f"Restart {chosen.name} if it is running."]))


def _fail(message: str) -> NoReturn:
    typer.echo(f"pairgora: {message}", err=True)
    raise typer.Exit(1)


def client_named(name: str) -> Client:
    key = re.sub(r"[\s_]+", "-", name.strip().lower())
    if client := CLIENTS.get(_ALIASES.get(key, key)):
        return client
    raise invalid("client", f"CLIENT must be one of: {', '.join(CLIENTS)}.")


def _entry(client: Client, url: str, token: str, token_variable: str, oauth: bool) -> Entry:
    if bool(token) + bool(token_variable) + oauth > 1:
        _fail("Choose one of --token, --token-variable and --oauth.")
    if not re.fullmatch(r"([A-Za-z_][A-Za-z0-9_]*)?", token_variable):
        _fail("--token-variable takes the name of a variable, such as PAIRGORA_TOKEN.")
    signs_in = oauth or url.strip().rstrip("/").endswith(MEMBER_PATH)
    address = read_url_option(url) + (MEMBER_PATH if signs_in else MCP_PATH)
    return client.entry(address, read_token_option(token), token_variable)


def _with_server(client: Client, text: str, entry: Entry | None) -> str:
    config = parse_config(client, text)
    earlier = config.servers.get(SERVER_NAME)
    if entry and isinstance(earlier, dict):
        entry = _merged(client, earlier, entry)
    if entry == earlier:
        return text
    text = config.with_server(SERVER_NAME, entry)
    wanted = {**config.servers, SERVER_NAME: entry}
    if {SERVER_NAME: None} | parse_config(client, text).servers != wanted:
        raise ValueError("its layout is one that this command cannot edit")
    return text


def _plan_hook(
    changes: Changes, client: Client, entry: Entry | None, asked: bool, hook_token: str
) -> list[str]:
    """Add or remove the hook. One that is there follows the server's address and token.

    Returns what the user should know.
    """
    hooks = HOOKS.get(client.key)
    if hooks is None:
        if asked and entry:
            _fail(f"{client.name} runs no command hooks; leave out --hooks.")
        return []
    if entry is None:
        remove_hook(changes, hooks)
        return []
    earlier = hooks.settings()
    if not (asked or earlier):
        return []
    url, server = site_address(entry[client.url_key]), _merged(client, server_of(client), entry)
    if hook_token:
        credential = {"token": read_token_option(hook_token)}
    elif earlier.get("url") == url and earlier.get("token", "").startswith(SEEK_PREFIX):
        credential = {"token": earlier["token"]}
    else:
        credential = credential_in(client, server)
    add_hook(changes, hooks, hook_program(), {"url": url, **credential})
    notes = [hooks.approval] if hooks.approval and asked else []
    signs_in = entry[client.url_key].endswith(MEMBER_PATH) or fills_in_token(client, server)
    if signs_in and not credential:
        notes.append(
            "The hook cannot use the client's sign-in, so it seeks as anyone would. Make a "
            f"seek-only token at {url}/me/agents, and give it with --hook-token."
        )
    return notes


def _merged(client: Client, earlier: Entry, entry: Entry) -> Entry:
    """Keep what the user added to the entry. A token stays too, but never moves to another site."""
    kept = {key: value for key, value in earlier.items() if key not in _ADDRESS_KEYS}
    if kept.get("type") in ("sse", "stdio", "local"):
        del kept["type"]
    url, earlier_url = entry[client.url_key], str(earlier.get(client.url_key))
    same_site = urlsplit(url)[:2] == urlsplit(earlier_url)[:2]
    turns_to_oauth = url.endswith(MEMBER_PATH) and url != earlier_url
    has_credential = client.headers_key in entry or "bearer_token_env_var" in entry
    if same_site and not has_credential and not turns_to_oauth:
        return kept | entry
    kept.pop("bearer_token_env_var", None)
    given: Any = kept.pop(client.headers_key, {})
    headers = dict(given) if same_site and isinstance(given, dict) else {}
    headers = {name: value for name, value in headers.items() if name.lower() != "authorization"}
    headers |= entry.get(client.headers_key, {})
    return kept | entry | ({client.headers_key: headers} if headers else {})
