"""What connecting a client changes: its server entry, its skill, its hook and the saved record."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from pairgora_client.setup.bundle import hook_program
from pairgora_client.setup.clients import SERVER_NAME, Client
from pairgora_client.setup.configfiles import (
    Entry,
    credential_in,
    fills_in_token,
    parse_config,
    server_of,
)
from pairgora_client.setup.connections import Connection, save_connection
from pairgora_client.setup.hooks import add_hook, earlier_connection, has_hook, remove_hook
from pairgora_client.setup.skill import skill_text
from pairgora_client.setup.userfiles import Changes, git_would_add, others_can_read
from pairgora_common.addresses import MCP_PATH, MEMBER_PATH
from pairgora_common.tokens import SEEK_PREFIX

# Keys by which an earlier entry of the same name may have said where its server is.
_ADDRESS_KEYS = ("url", "httpUrl", "command", "args")


@dataclass(frozen=True)
class Setup:
    """How a client is to be connected. With no credential, it keeps the one it has for the site."""

    url: str
    token: str = ""
    token_variable: str = ""
    oauth: bool = False
    add_hook: bool = False  # a hook that is installed is brought up to date in any case
    hook_token: str = ""

    @property
    def server_url(self) -> str:
        return self.url + (MEMBER_PATH if self.oauth else MCP_PATH)


def plan_connection(changes: Changes, client: Client, setup: Setup) -> list[str]:
    """Plan to connect the client, and return what its user should know. Raises `ValueError`."""
    config_file = client.config_file()
    if setup.token and git_would_add(config_file):
        raise ValueError(
            f"Refused to write the token into {config_file.resolve()}, because git would add that "
            "file; use --oauth or --token-variable, or have git ignore it."
        )
    wanted = client.server_entry(setup.server_url, setup.token, setup.token_variable)
    entry = _merged(client, server_of(client), wanted)
    changes.edit(config_file, lambda text: _with_server(client, text, entry))
    changes.wanted[client.skill_file()] = skill_text().encode()

    credential = credential_in(client, entry)
    # The hook's own token stays until the client has one that serves as well.
    kept = earlier_connection(changes, client, setup.url).hook_token
    hook_token = setup.hook_token or (
        kept if kept.startswith(SEEK_PREFIX) or not credential else ""
    )
    save_connection(changes, client.key, Connection(setup.url, **credential, hook_token=hook_token))

    notes = []
    if "token" in credential and others_can_read(config_file):
        changes.owner_only.add(config_file)
        notes.append(f"Only you can read {config_file} now, because it holds a token.")
    if setup.add_hook or has_hook(client):
        add_hook(changes, client, hook_program())
        notes += filter(None, [client.hook_approval])
        if (setup.oauth or fills_in_token(client, entry)) and not hook_token:
            notes.append(
                "The hook cannot use the client's sign-in, so it seeks as anyone would. Make a "
                f"seek-only token at {setup.url}/me/agents, and give it with --hook-token."
            )
    return notes


def plan_removal(changes: Changes, client: Client) -> None:
    """Plan to take out all that `plan_connection` put in."""
    changes.edit(client.config_file(), lambda text: _with_server(client, text, None))
    changes.remove(client.skill_file())
    if client.hooks_file:
        remove_hook(changes, client)
    save_connection(changes, client.key, None)


def _with_server(client: Client, text: str, entry: Entry | None) -> str:
    config = parse_config(client, text)
    if entry == config.servers.get(SERVER_NAME):
        return text
    text = config.with_server(SERVER_NAME, entry)
    wanted = {**config.servers, SERVER_NAME: entry}
    if {SERVER_NAME: None} | parse_config(client, text).servers != wanted:
        raise ValueError("its layout is one that this command cannot edit")
    return text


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
