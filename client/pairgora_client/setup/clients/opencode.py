from pathlib import Path

from pairgora_client.setup.clients.base import Client


class OpenCode(Client):
    """OpenCode, which has no hooks. The entry has version 1's form, which version 2 reads too."""

    key = "opencode"
    name = "OpenCode"
    programs = ("opencode",)

    home = "~/.config/opencode"
    config = "~/.config/opencode/opencode.json"
    skills = "~/.config/opencode/skills"
    home_variable = "XDG_CONFIG_HOME"
    moved_folders = ("~/.config",)

    servers_key = "mcp"
    server_type = "remote"
    variable_form = "{{env:{}}}"

    def config_file(self) -> Path:
        usual = super().config_file()
        with_comments = usual.with_suffix(".jsonc")
        return with_comments if with_comments.exists() else usual
