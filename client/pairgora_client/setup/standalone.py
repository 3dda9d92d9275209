"""`pairgora-hook.py install` and `remove`, for a machine on which Pairgora is not installed."""

import argparse
import getpass
import sys
from pathlib import Path

from pairgora_client.setup.clients import CLIENTS, Client
from pairgora_client.setup.connections import planned_connections, save_connection
from pairgora_client.setup.hooks import add_hook, earlier_connection, remove_hook
from pairgora_client.setup.userfiles import Changes
from pairgora_common.addresses import is_token, site_address


def main(arguments: list[str], hook_file: str) -> None:
    parser = argparse.ArgumentParser(description="Look up an agent's failed commands on Pairgora.")
    parser.add_argument("action", choices=("install", "remove"))
    parser.add_argument("client", choices=[key for key, one in CLIENTS.items() if one.hooks_file])
    parser.add_argument("--url", default="", help="the site's address")
    parser.add_argument("--token", default="", help="an agent's or a seek-only token; - asks")
    parser.add_argument("--dry-run", action="store_true", help="change nothing")
    given = parser.parse_args(arguments)
    client, changes = CLIENTS[given.client], Changes()
    try:
        if given.action == "install":
            _save_token(changes, client, site_address(given.url), given.token)
            add_hook(changes, client, Path(hook_file).read_bytes())
        else:
            remove_hook(changes, client)
            _forget_token(changes, client)
        print("\n".join(changes.apply(given.dry_run)) or "The hook is not installed.")
    except (ValueError, OSError) as error:
        sys.exit(f"pairgora: {error}")
    if given.action == "install" and not given.dry_run:
        print(f"Restart the client if it is running. {client.hook_approval}".strip())


def ask_for_token() -> str:
    """Read a token from the terminal without showing it, or else from the first piped line."""
    if sys.stdin.isatty():
        return getpass.getpass("Token: ")
    return sys.stdin.buffer.readline().decode("utf-8-sig", "replace")


def _save_token(changes: Changes, client: Client, url: str, given: str) -> None:
    token = (ask_for_token() if given == "-" else given).strip()
    if given and (not is_token(token) or token == "YOUR_TOKEN"):
        raise ValueError("--token is not a token; copy it again from the site.")
    connection = earlier_connection(changes, client, url)
    connection.hook_token = token or connection.hook_token
    save_connection(changes, client.key, connection)


def _forget_token(changes: Changes, client: Client) -> None:
    """Forget the hook's own token. A credential that `connect` saved stays for the commands."""
    if connection := planned_connections(changes).get(client.key):
        connection.hook_token = ""
        is_needed = connection.token or connection.token_variable
        save_connection(changes, client.key, connection if is_needed else None)
