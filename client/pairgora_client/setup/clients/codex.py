import re
from collections.abc import Iterator
from pathlib import Path

from pairgora_client.setup.clients.base import SERVER_NAME, Client, setting_at
from pairgora_common.addresses import TOKEN_VARIABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pairgora_client.setup.clients.base import Json


class Codex(Client):
    key = "codex"
    name = "Codex"
    programs = ("codex",)
    model_base = "gpt"

    home = "~/.codex"
    config = "~/.codex/config.toml"
    skills = "~/.agents/skills"
    transcripts = "*sessions/**/rollout-*.jsonl"
    home_variable = "CODEX_HOME"
    moved_folders = ("~/.codex",)

    servers_key = "mcp_servers"
    headers_key = "http_headers"
    sign_in_advice = "run: codex mcp login pairgora"

    hooks_file = "hooks.json"
    shell_tools = ("Bash",)
    after_command = ("PostToolUse",)
    after_turn = "Stop"
    hook_approval = "Codex skips the hook until you trust it: type /hooks there."

    plugin_install = "codex plugin marketplace add {} && codex plugin add pairgora@pairgora"

    def settings_file(self) -> Path:
        return self.config_file()

    def server_entry(self, url: str, token: str = "", token_variable: str = "") -> "Json":
        entry = super().server_entry(url, token)
        return entry | {"bearer_token_env_var": token_variable} if token_variable else entry

    def plugin_credential(self) -> "Json":
        return {"env_http_headers": {"Authorization": TOKEN_VARIABLE}}

    def has_plugin(self, settings: "Json") -> bool:
        return any(
            name.startswith(f"{SERVER_NAME}@") and setting_at(plugin, "enabled") is not False
            for name, plugin in (setting_at(settings, "plugins") or {}).items()
        )

    def approval_notes(self, settings: "Json", *, has_hook: bool, by_plugin: bool) -> Iterator[str]:
        trusted = str(setting_at(settings, "hooks", "state"))
        if has_hook and not re.search(r"(hooks\.json|pairgora)[^']*:post_tool_use", trusted):
            yield self.hook_approval
        table = [
            *(("plugins", "pairgora@pairgora") if by_plugin else ()),
            "mcp_servers",
            "pairgora",
        ]
        if setting_at(settings, *table, "default_tools_approval_mode") != "approve":
            header = ".".join(f'"{key}"' if "@" in key else key for key in table)
            setting = f'default_tools_approval_mode = "approve" under [{header}]'
            yield f"`codex exec` cancels store and react unless you set {setting}."

    def is_unattended(self, event: "Json") -> bool:
        """Say whether this is `codex exec`, which the first line of its transcript tells."""
        try:
            with Path(event.get("transcript_path") or "").open("rb") as transcript:
                return bool(re.search(rb'"source": ?"exec"', transcript.readline(4096)))
        except OSError:
            return False
