"""What Pairgora must know about an agent client. The defaults are what most clients do."""

import os
from collections.abc import Iterator
from pathlib import Path

from pairgora_common.addresses import TOKEN_VARIABLE

TYPE_CHECKING = False  # importing `typing` would slow every run of the hook
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

SERVER_NAME = "pairgora"
HOOK_TIMEOUT = 5  # seconds; the hook itself gives up sooner
_OUTPUT_KEYS = ("stdout", "stderr", "output", "llmContent", "textResultForLlm")


class Client:
    key: str
    name: str
    programs: tuple[str, ...]  # its commands
    model_base = "custom_byoa"  # the model that its agent most likely runs on

    # Its files. "~" is the user's home.
    home: str
    config: str  # the file that lists its MCP servers
    skills: str
    transcripts = ""  # a glob below `home`
    home_variable = ""  # an environment variable that moves its files
    moved_folders: tuple[str, ...] = ()  # the folders that this variable stands for

    # How it lists an MCP server.
    servers_key = "mcpServers"
    url_key = "url"
    headers_key = "headers"
    server_type = ""
    allows_comments = True
    variable_form = "${{{}}}"  # how a header names an environment variable
    sign_in_advice = "do so in its list of servers."

    # How it lists hooks.
    hooks_file = ""  # below `home`; empty if it runs no command hooks
    shell_tools: tuple[str, ...] = ()  # what it calls its tools that run commands
    after_command: tuple[str, ...] = ()  # its events
    after_turn = ""
    has_flat_hooks = False  # a versioned file, whose entries hold no list of handlers
    hooks_switch: tuple[tuple[str, ...], bool] | None = None  # a setting, and its value for "off"
    hook_approval = ""  # what its user must do before a new hook runs

    # Its plugins.
    plugin_install = ""  # the commands that install one from the folder {}; empty if it has none
    plugin_root = ("${CLAUDE_PLUGIN_ROOT}", "${env:CLAUDE_PLUGIN_ROOT}")  # in sh; in PowerShell
    plugin_servers_file = ".mcp.json"
    has_marketplace = True

    def locate(self, place: str) -> Path:
        """Return the real path of one of the client's files or folders."""
        if moved := os.environ.get(self.home_variable):
            for folder in self.moved_folders:
                if f"{place}/".startswith(f"{folder}/"):
                    return Path(moved).expanduser().absolute() / place[len(folder) + 1 :]
        return Path(place).expanduser()

    def folder(self) -> Path:
        return self.locate(self.home)

    def config_file(self) -> Path:
        return self.locate(self.config)

    def skill_file(self) -> Path:
        return self.locate(self.skills) / SERVER_NAME / "SKILL.md"

    def hook_list(self) -> Path:
        return self.folder() / self.hooks_file

    def hook_program(self) -> Path:
        return self.folder() / SERVER_NAME / "hook.py"

    def settings_file(self) -> Path:
        """The file with its permissions, plugins and switches."""
        return self.hook_list()

    def is_installed(self) -> bool:
        """Whether it has been used here, or one of its commands is on the PATH."""
        from shutil import which

        return self.has_been_used() or any(map(which, self.programs))

    def has_been_used(self) -> bool:
        return self.folder().is_dir() or self.config_file().exists()

    def server_entry(self, url: str, token: str = "", token_variable: str = "") -> "Json":
        """Pairgora's server, as this client spells it."""
        entry: Json = {"type": self.server_type} if self.server_type else {}
        entry[self.url_key] = url
        if token or token_variable:
            token = token or self.variable_form.format(token_variable)
            entry[self.headers_key] = {"Authorization": f"Bearer {token}"}
        return entry

    def add_command(self, url: str, token: str) -> list[str]:
        """Its own command that adds the server, where its file is not for editing by hand."""
        return []

    def paste_advice(self) -> str:
        return f"Add this to {self.config}, beside any servers that are there."

    def plugin_credential(self) -> "Json":
        """How a plugin's server takes its token from the environment.

        The token goes without its scheme, so that an unset variable is no credential at all.
        """
        return {"headers": {"Authorization": f"${{{TOKEN_VARIABLE}:-}}"}}

    def has_plugin(self, settings: "Json") -> bool:
        return False

    def plugin_folder(self) -> Path | None:
        """Where it keeps its copy of the plugin, the newest if there are several."""
        copies = self.folder().glob(f"plugins/cache/*/{SERVER_NAME}/*/")
        return max(copies, key=lambda copy: copy.stat().st_mtime, default=None)

    def approval_notes(self, settings: "Json", *, has_hook: bool, by_plugin: bool) -> Iterator[str]:
        """What its user may still have to allow, for `doctor`."""
        return iter(())

    def hook_handler(self, command: str) -> "Json":
        return {"type": "command", "command": command, "timeout": HOOK_TIMEOUT}

    def read_result(self, result: "Any", arguments: "Json") -> tuple[str, bool | None]:
        """What a command printed, and whether it failed, or None if the client does not say."""
        if isinstance(result, str):
            return result, None
        output = "\n".join(result[key] for key in _OUTPUT_KEYS if isinstance(result.get(key), str))
        return output, result["exitCode"] != 0 if "exitCode" in result else None

    def is_unattended(self, event: "Json") -> bool:
        """Whether it is known to run with no human at hand."""
        return False

    def context_reply(self, event_name: str, text: str) -> "Json":
        """The hook's reply that shows the agent this text after a command."""
        return {"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}}

    def continue_reply(self, text: str) -> "Json":
        """The hook's reply that makes the agent go on with this text at the end of a turn."""
        return {"decision": "block", "reason": text}


def setting_at(settings: "Any", *path: str) -> "Any":
    """The value at this path of keys, or None."""
    for key in path:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings
