import os
import re
from collections.abc import Iterator
from pathlib import Path

from pairgora_client.setup.clients.base import HOOK_TIMEOUT, SERVER_NAME, Client
from pairgora_client.setup.clients.codex import Codex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pairgora_client.setup.clients.base import Json

_STATUS_LINE = r"(Exit Code|Signal|Background PIDs|Process Group PGID): "


class GeminiCli(Client):
    key = "gemini-cli"
    name = "Gemini CLI"
    programs = ("gemini",)
    model_base = "gemini"

    home = "~/.gemini"
    config = "~/.gemini/settings.json"
    skills = "~/.gemini/skills"
    transcripts = "tmp/*/chats/**/*.json*"
    home_variable = "GEMINI_CLI_HOME"
    moved_folders = ("~",)

    url_key = "httpUrl"

    hooks_file = "settings.json"
    shell_tools = ("run_shell_command",)
    after_command = ("AfterTool",)
    after_turn = "AfterAgent"
    hooks_switch = (("hooksConfig", "enabled"), False)

    plugin_install = "gemini extensions install {}"
    plugin_root = ("${extensionPath}", "${extensionPath}")  # it fills this in itself
    plugin_servers_file = "gemini-extension.json"
    has_marketplace = False

    def has_plugin(self, settings: "Json") -> bool:
        return self.plugin_folder().is_dir()

    def plugin_folder(self) -> Path:
        return self.folder() / "extensions" / SERVER_NAME

    def approval_notes(self, settings: "Json", *, has_hook: bool, by_plugin: bool) -> Iterator[str]:
        if not self._trusts(Path.cwd()):
            yield "It disables servers in a folder that you have not trusted, as this one."
        if self.skill_file().exists() and Codex().skill_file().exists():
            yield "It also reads Codex's copy of the skill, and warns of a harmless conflict."

    def _trusts(self, folder: Path) -> bool:
        from pairgora_client.setup.userfiles import read_settings

        return os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true" or any(
            folder.is_relative_to(Path(place).parent if rule == "TRUST_PARENT" else place)
            for place, rule in read_settings(self.folder() / "trustedFolders.json").items()
            if rule != "DO_NOT_TRUST"
        )

    def hook_handler(self, command: str) -> "Json":
        return super().hook_handler(command) | {"name": SERVER_NAME, "timeout": HOOK_TIMEOUT * 1000}

    def read_result(self, result: "Any", arguments: "Json") -> tuple[str, bool]:
        """Read a command's result out of the lines that Gemini CLI puts around it.

        It names the exit code only if that is above 0.
        """
        text = super().read_result(result, arguments)[0].strip()
        text = text.removeprefix("<untrusted_context>").removesuffix("</untrusted_context>")
        output, failed = text.strip().removeprefix("Output: "), False
        while True:
            rest, _, last = output.rpartition("\n")
            if not re.match(_STATUS_LINE, last):
                return output, failed
            output, failed = rest, failed or bool(re.match(r"Exit Code: -?[1-9]|Signal: \w", last))
