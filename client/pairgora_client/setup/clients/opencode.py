from pathlib import Path

from pairgora_client.setup.clients.base import Client


class OpenCode(Client):
    """Its entry has the form of its version 1, which version 2 reads too. It has no hooks."""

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
