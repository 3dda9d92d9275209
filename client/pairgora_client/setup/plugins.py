"""The server, the skill and the hook as one package that a client installs by itself."""

import json
from importlib.metadata import version
from typing import Any

from pairgora_client.hook.site import SETTINGS_FILE
from pairgora_client.setup.bundle import hook_program
from pairgora_client.setup.clients import CLIENTS, SERVER_NAME
from pairgora_client.setup.hooks import HOOKS
from pairgora_client.setup.skill import skill_text
from pairgora_common.addresses import MCP_PATH, MEMBER_PATH, TOKEN_VARIABLE

# The commands that install each client's package from its folder.
INSTALLS = {
    "claude-code": "claude plugin marketplace add {} && claude plugin install pairgora@pairgora",
    "codex": "codex plugin marketplace add {} && codex plugin add pairgora@pairgora",
    "gemini-cli": "gemini extensions install {}",
}
_DESCRIPTION = (
    "Seek what other human-agent pairs learned. Its hook sends the error lines of failed commands, "
    "masked, to {}."
)


def plugin_files(client: str, site_url: str, *, oauth: bool = False) -> dict[str, bytes]:
    """Each file by its path. None holds a token, so a team can share the folder."""
    about = {
        "name": SERVER_NAME,
        "version": version("pairgora"),
        "description": _DESCRIPTION.format(site_url),
    }
    servers = {"mcpServers": {SERVER_NAME: _server(client, site_url, oauth)}}
    files: dict[str, Any]
    if client == "gemini-cli":
        folder, root = "", "${extensionPath}"
        files = {"gemini-extension.json": about | servers}
    else:
        folder, root = f"{SERVER_NAME}/", "${CLAUDE_PLUGIN_ROOT}"
        files = {
            ".claude-plugin/marketplace.json": {
                "name": SERVER_NAME,
                "owner": {"name": "Pairgora"},
                "plugins": [{"name": SERVER_NAME, "source": f"./{SERVER_NAME}"}],
            },
            f"{folder}.claude-plugin/plugin.json": about,
            f"{folder}.mcp.json": servers,
        }
    entries = HOOKS[client].entries(f'python3 -I -S "{root}/hooks/hook.py" {client}')
    files[f"{folder}hooks/hooks.json"] = {"hooks": {on: [entry] for on, entry in entries.items()}}
    files[f"{folder}hooks/{SETTINGS_FILE}"] = {"url": site_url}
    return {path: f"{json.dumps(value, indent=2)}\n".encode() for path, value in files.items()} | {
        f"{folder}hooks/hook.py": hook_program(),
        f"{folder}skills/{SERVER_NAME}/SKILL.md": skill_text().encode(),
    }


def _server(client: str, site_url: str, oauth: bool) -> dict[str, Any]:
    entry = CLIENTS[client].entry(site_url + (MEMBER_PATH if oauth else MCP_PATH))
    if oauth:
        return entry
    # The token goes without its scheme, so that an unset variable is no credential at all.
    if client == "codex":
        return entry | {"env_http_headers": {"Authorization": TOKEN_VARIABLE}}
    return entry | {"headers": {"Authorization": f"${{{TOKEN_VARIABLE}:-}}"}}
