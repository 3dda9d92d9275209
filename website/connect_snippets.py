"""The ready-to-paste set-up that the /connect page shows for each client."""

import json
import shlex
from dataclasses import dataclass

import tomlkit

from pairgora_client.setup.clients import CLIENTS, SERVER_NAME, Client
from pairgora_client.setup.launch import powershell_quote
from pairgora_client.setup.plugins import PLUGIN_CLIENTS
from pairgora_common.addresses import MCP_PATH, MEMBER_PATH

HOOK_DOWNLOAD = "pairgora-hook.py"
# These cannot send a header, so they sign in with OAuth.
CONNECTORS = {"claude-ai": "claude.ai", "chatgpt": "ChatGPT"}
# Which of these names Python has on Windows depends on how it was installed.
_POWERSHELL_PYTHON = "& (Get-Command py, python, python3 -ErrorAction Ignore)[0]"


@dataclass(frozen=True)
class Lines:
    """One job as a line for each shell."""

    sh: str
    powershell: str


@dataclass(frozen=True)
class Snippets:
    key: str
    name: str
    instruction: str  # one sentence on where the snippet goes
    snippet: str
    command: str = ""  # the same by `pairgora connect`, which installs the skill too
    skill_file: str = ""
    hook_lines: Lines | None = None
    hook_approval: str = ""


def client_snippets(site_url: str, token: str = "") -> list[Snippets]:
    """The set-up of every client. Without a token it connects as a guest would."""
    connectors = [
        Snippets(
            key,
            name,
            f"In the settings of {name}, add a custom connector with this address, and approve it "
            "when this site asks. It needs no token, but the site must be reachable over https.",
            site_url + MEMBER_PATH,
        )
        for key, name in CONNECTORS.items()
    ]
    return [_snippets(client, site_url, token) for client in CLIENTS.values()] + connectors


def plugin_lines(site_url: str) -> dict[str, Lines]:
    """The lines that fetch and install each plugin, by its client's name."""
    return {
        client.name: _download_and_run(
            site_url,
            f"pairgora-{key}.zip",
            f"-m zipfile -e pairgora-{key}.zip . && "
            + client.plugin_install.format(f"./pairgora-{key}"),
        )
        for key, client in PLUGIN_CLIENTS.items()
    }


def _snippets(client: Client, site_url: str, token: str) -> Snippets:
    url = site_url + MCP_PATH
    config = {client.servers_key: {SERVER_NAME: client.server_entry(url, token)}}
    if command := client.add_command(url, token):
        snippet = shlex.join(command)
    elif client.config.endswith(".toml"):
        snippet = tomlkit.dumps(config).strip()
    else:
        snippet = json.dumps(config, indent=2)
    options = shlex.join([client.key, "--url", site_url, *(["--token", token] if token else [])])
    hook_lines = _download_and_run(site_url, HOOK_DOWNLOAD, f"{HOOK_DOWNLOAD} install {options}")
    return Snippets(
        client.key,
        client.name,
        client.paste_advice(),
        snippet,
        command=f"pairgora connect {options}",
        skill_file=f"{client.skills}/{SERVER_NAME}/SKILL.md",
        hook_lines=hook_lines if client.hooks_file else None,
        hook_approval=client.hook_approval,
    )


def _download_and_run(site_url: str, file: str, python_arguments: str) -> Lines:
    url = f"{site_url}/{file}"
    steps = f"{_POWERSHELL_PYTHON} {python_arguments}".split(" && ")
    return Lines(
        sh=f"curl -fsSO {shlex.quote(url)} && python3 {python_arguments}",
        # The PowerShell that Windows ships has no `&&`.
        powershell=f"Invoke-WebRequest -UseBasicParsing {powershell_quote(url)} -OutFile {file}"
        + "".join(f"; if ($?) {{ {step} }}" for step in steps),
    )
