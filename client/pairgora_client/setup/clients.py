"""How each MCP client is set up, for both `pairgora connect` and the /connect page.

Nothing here needs Django, because `connect` runs on machines that host no site.
"""

import json
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs
import tomlkit

from pairgora_client.setup.hooks import HOOKS, MOVED_BY
from pairgora_client.setup.userfiles import locate
from pairgora_common.addresses import MCP_PATH, MEMBER_PATH

SERVER_NAME = "pairgora"
HOOK_DOWNLOAD = "pairgora-hook.py"


@dataclass(frozen=True)
class Client:
    """A client that keeps its servers in a file of the user's."""

    key: str
    name: str
    config: str  # "~" is the home folder, and "{settings}" the platform's folder for settings
    skills: str
    # A variable of the client's own, and the folders of `config` and `skills` that it stands for.
    moved_by: tuple[str, ...] = ()
    servers_key: str = "mcpServers"
    url_key: str = "url"
    headers_key: str = "headers"
    needs_type: bool = False
    allows_comments: bool = True
    # How a header names an environment variable. None where a key of its own does that.
    variable: str | None = "${{{}}}"
    type_name: str = "http"  # where it `needs_type`
    other_suffix: str = ""  # its file may have this one instead

    @property
    def is_toml(self) -> bool:
        return self.config.endswith(".toml")

    def config_file(self) -> Path:
        usual = self._locate(self.config)
        other = usual.with_suffix(self.other_suffix or usual.suffix)
        return other if other.exists() else usual

    def skill_file(self) -> Path:
        return self._locate(self.skills) / SERVER_NAME / "SKILL.md"

    def entry(self, url: str, token: str = "", token_variable: str = "") -> dict[str, Any]:
        """The server as this client spells it."""
        entry: dict[str, Any] = {"type": self.type_name} if self.needs_type else {}
        entry[self.url_key] = url
        if token_variable and self.variable:
            token = self.variable.format(token_variable)
        elif token_variable:
            entry["bearer_token_env_var"] = token_variable
        if token:
            entry[self.headers_key] = {"Authorization": f"Bearer {token}"}
        return entry

    def _locate(self, place: str) -> Path:
        if place.startswith("{settings}/"):
            return platformdirs.user_config_path(roaming=True) / place.removeprefix("{settings}/")
        return locate(place, self.moved_by)


CLIENTS = {
    client.key: client
    for client in (
        Client(
            "claude-code",
            "Claude Code",
            "~/.claude.json",
            "~/.claude/skills",
            moved_by=MOVED_BY["claude-code"],
            needs_type=True,
            allows_comments=False,
        ),
        Client(
            "cursor", "Cursor", "~/.cursor/mcp.json", "~/.cursor/skills", variable="${{env:{}}}"
        ),
        Client(
            "codex",
            "Codex",
            "~/.codex/config.toml",
            "~/.agents/skills",
            moved_by=MOVED_BY["codex"],
            servers_key="mcp_servers",
            headers_key="http_headers",
            variable=None,
        ),
        Client(
            "gemini-cli",
            "Gemini CLI",
            "~/.gemini/settings.json",
            "~/.gemini/skills",
            moved_by=MOVED_BY["gemini-cli"],
            url_key="httpUrl",
        ),
        Client(
            "vscode",
            "VS Code",
            "{settings}/Code/User/mcp.json",
            "~/.copilot/skills",
            servers_key="servers",
            needs_type=True,
            variable="${{env:{}}}",
        ),
        # In the form of its version 1, which version 2 reads too.
        Client(
            "opencode",
            "OpenCode",
            "~/.config/opencode/opencode.json",
            "~/.config/opencode/skills",
            moved_by=("XDG_CONFIG_HOME", "~/.config"),
            servers_key="mcp",
            needs_type=True,
            variable="{{env:{}}}",
            type_name="remote",
            other_suffix=".jsonc",
        ),
    )
}
# These cannot send a header, so they sign in with OAuth.
CONNECTORS = {"claude-ai": "claude.ai", "chatgpt": "ChatGPT"}


@dataclass(frozen=True)
class Setup:
    """What the /connect page shows for one client."""

    key: str
    name: str
    instruction: str  # one sentence on where the snippet goes
    snippet: str
    language: str  # shell, json, toml or text
    command: str = ""  # the same by `pairgora connect`, which installs the skill too
    skill_file: str = ""
    hook_command: str = ""  # downloads and installs the hook, where the client has hooks
    hook_approval: str = ""


def setups(site_url: str, token: str = "") -> list[Setup]:
    """Ready-to-paste set-up for every client. Without a token it connects as a guest would."""
    connectors = [
        Setup(
            key,
            name,
            f"In the settings of {name}, add a custom connector with this address, and approve it "
            "when this site asks. It needs no token, but the site must be reachable over https.",
            site_url + MEMBER_PATH,
            "text",
        )
        for key, name in CONNECTORS.items()
    ]
    return [_setup(client, site_url, token) for client in CLIENTS.values()] + connectors


def _setup(client: Client, site_url: str, token: str) -> Setup:
    url = site_url + MCP_PATH
    config = {client.servers_key: {SERVER_NAME: client.entry(url, token)}}
    instruction = f"Add this to {client.config}, beside any servers that are there."
    language, snippet = "json", json.dumps(config, indent=2)
    if client.is_toml:
        language, snippet = "toml", tomlkit.dumps(config).strip()
    elif client.key == "vscode":
        instruction = "Run “MCP: Open User Configuration” from the Command Palette, and add this."
    elif client.key == "claude-code":  # its file is large, and not meant to be edited by hand
        words = ["claude", "mcp", "add", "--transport", "http", "--scope", "user", SERVER_NAME, url]
        words += ["--header", f"Authorization: Bearer {token}"] if token else []
        instruction, language, snippet = "Run this in a terminal.", "shell", shlex.join(words)
    options = shlex.join([client.key, "--url", site_url, *(["--token", token] if token else [])])
    hooks = HOOKS.get(client.key)
    download = shlex.join(["curl", "-fsSO", f"{site_url}/{HOOK_DOWNLOAD}"])
    return Setup(
        client.key,
        client.name,
        instruction,
        snippet,
        language,
        command=f"pairgora connect {options}",
        skill_file=f"{client.skills}/{SERVER_NAME}/SKILL.md",
        hook_command=f"{download} && python3 {HOOK_DOWNLOAD} install {options}" if hooks else "",
        hook_approval=hooks.approval if hooks else "",
    )
