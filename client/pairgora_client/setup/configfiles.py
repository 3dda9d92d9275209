"""Changing one server in a client's file, while every other byte stays as the user wrote it."""

import re
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from pairgora_client.setup import jsonedit
from pairgora_client.setup.clients import SERVER_NAME, Client
from pairgora_client.setup.connections import Connection
from pairgora_client.setup.userfiles import parsed
from pairgora_common.addresses import MEMBER_PATH, site_address

Entry = dict[str, Any]

# As VS Code's ${input:name} and OpenCode's {file:path}. ${NAME:-default} is a variable.
_FILLED_IN = re.compile(r"\$?\{(?!env:)\w+:(?!-)")


class TomlFile:
    """A client's TOML file. Raises for other text, or if its servers are not a table."""

    def __init__(self, text: str, servers_key: str) -> None:
        self.text = text
        self.key = servers_key
        self.servers = _servers_in(tomlkit.parse(text).unwrap(), servers_key)

    def with_server(self, name: str, entry: Entry | None) -> str:
        text = self._edited(name, entry, inline=False)
        # Amid dotted keys, a table's [header] takes in the lines that follow it.
        with suppress(TOMLKitError):
            if TomlFile(text, self.key).servers.get(name) == entry:
                return text
        return self._edited(name, entry, inline=True)

    def _edited(self, name: str, entry: Entry | None, *, inline: bool) -> str:
        document = tomlkit.parse(self.text)
        if self.key not in document:
            document[self.key] = tomlkit.table(is_super_table=True)
        _update(document[self.key], name, entry, inline)
        return jsonedit.with_line_ends_of(self.text, document.as_string())


def _update(table: Any, key: str, value: Any, inline: bool) -> None:
    """Set or delete a value. A table is set key by key, so that comments inside it stay."""
    if value is None:
        del table[key]
    elif isinstance(value, dict) and isinstance(table.get(key), dict):
        for inner in dict.fromkeys([*table[key], *value]):
            _update(table[key], inner, value.get(inner), inline)
    elif isinstance(value, dict) and inline:
        one_line = tomlkit.inline_table()
        one_line.update(value)
        table[key] = one_line
    elif table.get(key) != value:
        table[key] = value


class JsonFile:
    """JSON, or with `comments` the JSON with comments and trailing commas that editors accept.

    Raises `ValueError` for other text, or if its servers are not an object.
    """

    def __init__(self, text: str, servers_key: str, comments: bool) -> None:
        self.text = text if text.strip() else "{}\n"
        self.key = servers_key
        self.servers = _servers_in(jsonedit.parse(self.text, comments), servers_key)

    def with_server(self, name: str, entry: Entry | None) -> str:
        return jsonedit.put(self.text, [self.key, name], entry)


def _servers_in(document: Any, key: str) -> dict[str, Any]:
    servers = document.get(key, {}) if isinstance(document, dict) else None
    if not isinstance(servers, dict):
        raise ValueError(f"it has no place for servers under `{key}`")
    return servers


def parse_config(client: Client, text: str) -> JsonFile | TomlFile:
    if not client.config.endswith(".toml"):
        return JsonFile(text, client.servers_key, client.allows_comments)
    try:
        return TomlFile(text, client.servers_key)
    except TOMLKitError as error:
        raise ValueError(error) from None


def server_of(client: Client) -> Entry:
    """Pairgora's entry in the client's file, or nothing. Raises `ValueError` for a broken file."""
    entry = parsed(client.config_file(), lambda text: parse_config(client, text)).servers.get(
        SERVER_NAME
    )
    return entry if isinstance(entry, dict) else {}


def credential_in(client: Client, entry: Entry) -> dict[str, str]:
    """The entry's `token` or its `token_variable`, if it has either."""
    if variable := entry.get("bearer_token_env_var"):
        return {"token_variable": str(variable)}
    if not (token := _bearer_in(client, entry)) or fills_in_token(client, entry):
        return {}
    named = re.match(r"(?:\$\{?|\{)(?:env:)?(\w+)", token)
    return {"token_variable": named[1]} if named else {"token": token}


def fills_in_token(client: Client, entry: Entry) -> bool:
    """Whether the client gets its token in a way of its own, such as by asking the user."""
    return bool(_FILLED_IN.match(_bearer_in(client, entry)))


def _bearer_in(client: Client, entry: Entry) -> str:
    headers = entry.get(client.headers_key)
    for name, value in headers.items() if isinstance(headers, dict) else ():
        if name.lower() == "authorization":
            return str(value).removeprefix("Bearer").strip()
    return ""


def address_of(client: Client) -> str:
    """The address of Pairgora's server in the client's file, or ""."""
    entry = server_of(client)
    return str(entry.get(client.url_key) or entry.get("url") or "")


def uses_oauth(client: Client) -> bool:
    return address_of(client).endswith(MEMBER_PATH)


def configured_connection(client: Client) -> Connection | None:
    """The site and the credential that the client's own file names, if it names a site."""
    address, credential = address_of(client), credential_in(client, server_of(client))
    try:
        return Connection(site_address(address), **credential)
    except ValueError:
        return None
