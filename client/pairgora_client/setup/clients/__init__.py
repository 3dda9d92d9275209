"""The agent clients: one class for each, with all that Pairgora knows about it.

To add a client, subclass `Client` in a module of its own and list it here.
"""

from pairgora_client.setup.clients.base import SERVER_NAME, Client
from pairgora_client.setup.clients.claude_code import ClaudeCode
from pairgora_client.setup.clients.codex import Codex
from pairgora_client.setup.clients.cursor import Cursor
from pairgora_client.setup.clients.gemini_cli import GeminiCli
from pairgora_client.setup.clients.opencode import OpenCode
from pairgora_client.setup.clients.vscode import VsCode

__all__ = ["CLIENTS", "SERVER_NAME", "Client", "client_named"]

CLIENTS: dict[str, Client] = {
    client.key: client
    for client in (ClaudeCode(), Cursor(), Codex(), GeminiCli(), VsCode(), OpenCode())
}


def client_named(name: str) -> Client:
    """The client with this key, name or program. Raises `ValueError` if there is none."""
    key = "-".join(name.lower().replace("_", " ").split())
    for client in CLIENTS.values():
        if key in (client.key, client.name.lower().replace(" ", "-"), *client.programs):
            return client
    raise ValueError(f"CLIENT must be one of: {', '.join(CLIENTS)}.")
