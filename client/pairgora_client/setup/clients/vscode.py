import os
import sys
from pathlib import Path

from pairgora_client.setup.clients.base import HOOK_TIMEOUT, Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pairgora_client.setup.clients.base import Json


class VsCode(Client):
    """VS Code. Copilot's command line shares its hooks and skills, but reads other replies."""

    key = "vscode"
    name = "VS Code"
    programs = ("code",)

    home = "~/.copilot"
    config = "Code/User/mcp.json"  # in the platform's folder for settings
    skills = "~/.copilot/skills"
    home_variable = "COPILOT_HOME"
    moved_folders = ("~/.copilot",)

    servers_key = "servers"
    server_type = "http"
    variable_form = "${{env:{}}}"

    hooks_file = "hooks/pairgora.json"
    shell_tools = ("bash", "powershell")
    after_command = ("postToolUseFailure", "postToolUse")
    after_turn = "agentStop"
    has_flat_hooks = True

    def config_file(self) -> Path:
        folders = {"win32": os.environ.get("APPDATA"), "darwin": "~/Library/Application Support"}
        folder = folders.get(sys.platform, os.environ.get("XDG_CONFIG_HOME")) or "~/.config"
        return Path(folder).expanduser() / self.config

    def has_been_used(self) -> bool:
        return self.config_file().parent.is_dir()

    def paste_advice(self) -> str:
        return "Run “MCP: Open User Configuration” from the Command Palette, and add this."

    def hook_handler(self, command: str) -> "Json":
        shells = {"bash": command, "powershell": command}
        return {"type": "command", **shells, "timeoutSec": HOOK_TIMEOUT}

    def context_reply(self, event_name: str, text: str) -> "Json":
        is_editor = event_name[:1].isupper()
        return super().context_reply(event_name, text) if is_editor else {"additionalContext": text}

    def continue_reply(self, text: str) -> "Json":
        decision = super().continue_reply(text)
        return decision | {"hookSpecificOutput": {"hookEventName": "Stop", **decision}}
