"""The checks of one client: its server, its skill, its plugin and its approvals."""

import os
from collections.abc import Iterator
from urllib.parse import urlsplit
from urllib.request import getproxies_environment, proxy_bypass

from pairgora_client.cli.remote import Remote
from pairgora_client.doctor.findings import Finding, reach, reach_without_token
from pairgora_client.doctor.hooks import examine_hook, examine_plugin_hook
from pairgora_client.network import is_loopback
from pairgora_client.setup.clients import SERVER_NAME, Client
from pairgora_client.setup.clients.base import setting_at
from pairgora_client.setup.configfiles import address_of, credential_in, fills_in_token, server_of
from pairgora_client.setup.hooks import has_hook
from pairgora_client.setup.skill import skill_text
from pairgora_client.setup.userfiles import git_would_add, read, read_settings
from pairgora_common.addresses import MCP_PATH, MEMBER_PATH, TOKEN_VARIABLE, site_address


def examine(client: Client, site_url: str, *, is_named: bool) -> Iterator[Finding]:
    """All findings for a client; none if it is not set up, unless it was asked for by name."""
    server = server_of(client)
    settings = read_settings(client.settings_file()) if client.hooks_file else {}
    has_plugin, has_own_hook = client.has_plugin(settings), has_hook(client)
    if not (server or has_plugin or has_own_hook or is_named or client.skill_file().exists()):
        return
    again = f"pairgora connect {client.key}"
    if has_plugin:
        yield from _plugin(client, site_url)
    if has_plugin and server:
        yield "note", "It is also set up by `connect`; keep one of the two."
    if server:
        yield from _server(client, site_url)
        yield _skill(client, again)
    elif not has_plugin:
        yield "wrong", f"{client.config_file()} has no server `pairgora`; run: {again} --url URL"
    if has_own_hook:
        yield from examine_hook(client, f"{again} --hooks")
    elif client.hooks_file and not has_plugin:
        yield "note", f"The optional hook is not installed; to add it, run: {again} --hooks"
    if client.hooks_switch and (has_own_hook or has_plugin):
        path, off = client.hooks_switch
        if setting_at(settings, *path) is off:
            yield "wrong", f"`{'.'.join(path)}` in {client.settings_file()} switches the hook off."
    for note in client.approval_notes(
        settings, has_hook=has_own_hook or has_plugin, by_plugin=has_plugin and not server
    ):
        yield "note", note


def _server(client: Client, site_url: str) -> Iterator[Finding]:
    entry, file = server_of(client), client.config_file()
    address = address_of(client)
    if MCP_PATH not in address:
        yield "wrong", f"Its address, {address}, must end in {MCP_PATH}."
        return
    yield from _address(address, site_url)
    if entry.get("enabled") is False or entry.get("disabled") is True:
        yield "wrong", f"The server is switched off in {file}."
    credential = credential_in(client, entry)
    if "token" in credential and git_would_add(file):
        cure = "rotate the token, and connect with --oauth or --token-variable"
        yield "wrong", f"Its token is in {file.resolve()}, which git would add; {cure}."
    variable = credential.get("token_variable", "")
    if variable and not os.environ.get(variable):
        yield "wrong", f"Its token is in {variable}, which is not set here."
    elif fills_in_token(client, entry):
        yield from reach_without_token(site_address(address))
        yield "note", "It fills in its token itself, which only it can check."
    else:
        yield from _access(client, address, credential.get("token") or os.environ.get(variable, ""))


def _address(address: str, site_url: str) -> Iterator[Finding]:
    if site_url and site_address(address) != site_url:
        yield "wrong", f"Its server is {address}, which is another site than {site_url}."
    parts = urlsplit(address)
    has_proxy = parts.scheme in getproxies_environment() and not proxy_bypass(parts.netloc)
    if has_proxy and is_loopback(address):
        yield "note", f"It may send its calls to your proxy; add {parts.hostname} to NO_PROXY."


def _access(client: Client, address: str, token: str) -> Iterator[Finding]:
    if address.endswith(MEMBER_PATH) and not token:
        yield from reach_without_token(site_address(address))
        advice = f"If it has not yet, {client.sign_in_advice}"
        yield "note", f"It signs in by OAuth, which only it can check. {advice}"
    else:
        yield reach(Remote(site_address(address), token.strip()), "It")


def _skill(client: Client, again: str) -> Finding:
    skill = read(client.skill_file())
    if skill is None:
        return "wrong", f"The skill is missing; run: {again}"
    if skill != skill_text().encode():
        return "note", f"The skill differs from this version's; run: {again}"
    return "ok", "The skill is installed."


def _plugin(client: Client, site_url: str) -> Iterator[Finding]:
    folder = client.plugin_folder()
    servers = read_settings(folder / client.plugin_servers_file) if folder else {}
    address = setting_at(servers, "mcpServers", SERVER_NAME, client.url_key)
    if not (folder and address):
        yield "wrong", "The plugin is switched on, but its files are missing; install it again."
        return
    yield "ok", f"The plugin is installed in {folder}."
    yield from _address(address, site_url)
    signs_in = address.endswith(MEMBER_PATH)
    yield from _access(client, address, "" if signs_in else os.environ.get(TOKEN_VARIABLE, ""))
    yield from examine_plugin_hook(client, folder)
