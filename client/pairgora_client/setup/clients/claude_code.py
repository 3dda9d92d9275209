import os
from collections.abc import Iterator

from pairgora_client.setup.clients.base import SERVER_NAME, Client, setting_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pairgora_client.setup.clients.base import Json


class ClaudeCode(Client):
    key = "claude-code"
    name = "Claude Code"
    programs = ("claude",)
    model_base = "claude"

    home = "~/.claude"
    config = "~/.claude.json"
    skills = "~/.claude/skills"
    transcripts = "projects/**/*.jsonl"
    home_variable = "CLAUDE_CONFIG_DIR"
    moved_folders = ("~/.claude", "~")

    server_type = "http"
    allows_comments = False
    sign_in_advice = "run: claude mcp login pairgora"

    hooks_file = "settings.json"
    shell_tools = ("Bash", "PowerShell")
    after_command = ("PostToolUseFailure", "PostToolUse")
    after_turn = "Stop"
    hooks_switch = (("disableAllHooks",), True)

    plugin_install = "claude plugin marketplace add {} && claude plugin install pairgora@pairgora"

    def add_command(self, url: str, token: str) -> list[str]:
        words = ["claude", "mcp", "add", "--transport", "http", "--scope", "user", SERVER_NAME, url]
        return words + (["--header", f"Authorization: Bearer {token}"] if token else [])

    def paste_advice(self) -> str:
        return "Run this in a terminal."

    def has_plugin(self, settings: "Json") -> bool:
        plugins = setting_at(settings, "enabledPlugins") or {}
        return any(is_on for name, is_on in plugins.items() if name.startswith(f"{SERVER_NAME}@"))

    def approval_notes(self, settings: "Json", *, has_hook: bool, by_plugin: bool) -> Iterator[str]:
        tools = "mcp__plugin_pairgora_pairgora" if by_plugin else "mcp__pairgora"
        if tools not in str(setting_at(settings, "permissions", "allow")):
            yield f"It asks before each tool; `claude -p` needs --allowedTools {tools}."

    def read_result(self, result: "Any", arguments: "Json") -> tuple[str, bool | None]:
        """Read a command's result. It has passed, as a failure has an event of its own."""
        output, failed = super().read_result(result, arguments)
        if isinstance(result, str) or failed is not None:
            return output, failed
        is_running = result.get("backgroundTaskId") or arguments.get("run_in_background")
        return output, None if is_running else False

    def is_unattended(self, event: "Json") -> bool:
        """Say whether this is `claude -p`, or a program that is built on its SDK."""
        return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk-")
