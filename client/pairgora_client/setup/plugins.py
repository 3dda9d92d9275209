"""The server, the skill and the hook as one package that a client installs by itself."""

import json
from typing import Any

from pairgora_client.hook.site import PLUGIN_SITE_FILE
from pairgora_client.setup.bundle import hook_program
from pairgora_client.setup.clients import CLIENTS, SERVER_NAME, Client
from pairgora_client.setup.hooks import hook_entries
from pairgora_client.setup.launch import plugin_command_line
from pairgora_client.setup.skill import skill_text
from pairgora_client.version import installed_version
from pairgora_common.addresses import MCP_PATH, MEMBER_PATH

PLUGIN_CLIENTS = {key: client for key, client in CLIENTS.items() if client.plugin_install}
_DESCRIPTION = "Seek what other human-agent pairs learned. Its hook looks up failed commands on {}."


def plugin_files(client: Client, site_url: str, *, oauth: bool = False) -> dict[str, bytes]:
    """Each file by its path. None holds a token, so a team can share the folder."""
    about = {
        "name": SERVER_NAME,
        "version": installed_version(),
        "description": _DESCRIPTION.format(site_url),
    }
    server = client.server_entry(site_url + (MEMBER_PATH if oauth else MCP_PATH))
    servers = {
        "mcpServers": {SERVER_NAME: server if oauth else server | client.plugin_credential()}
    }
    files: dict[str, Any]
    if client.has_marketplace:
        folder = f"{SERVER_NAME}/"
        files = {
            ".claude-plugin/marketplace.json": {
                "name": SERVER_NAME,
                "owner": {"name": "Pairgora"},
                "plugins": [{"name": SERVER_NAME, "source": f"./{SERVER_NAME}"}],
            },
            f"{folder}.claude-plugin/plugin.json": about,
            f"{folder}{client.plugin_servers_file}": servers,
        }
    else:
        folder, files = "", {client.plugin_servers_file: about | servers}
    entries = hook_entries(client, plugin_command_line(*client.plugin_root, client.key))
    files[f"{folder}hooks/hooks.json"] = {"hooks": {on: [entry] for on, entry in entries.items()}}
    files[f"{folder}hooks/{PLUGIN_SITE_FILE}"] = {"url": site_url}
    return {path: f"{json.dumps(value, indent=2)}\n".encode() for path, value in files.items()} | {
        f"{folder}hooks/hook.py": hook_program(),
        f"{folder}skills/{SERVER_NAME}/SKILL.md": skill_text().encode(),
    }
