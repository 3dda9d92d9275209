import json

from pairgora_client.setup.clients.base import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pairgora_client.setup.clients.base import Json


class Cursor(Client):
    key = "cursor"
    name = "Cursor"
    programs = ("cursor", "cursor-agent")

    home = "~/.cursor"
    config = "~/.cursor/mcp.json"
    skills = "~/.cursor/skills"

    variable_form = "${{env:{}}}"

    hooks_file = "hooks.json"
    shell_tools = ("Shell",)
    after_command = ("postToolUseFailure", "postToolUse")
    after_turn = "stop"
    has_flat_hooks = True

    def read_result(self, result: "Any", arguments: "Json") -> tuple[str, bool | None]:
        """Read a command's result, which Cursor sends as JSON inside a string."""
        is_json = isinstance(result, str) and result.startswith("{")
        return super().read_result(json.loads(result) if is_json else result, arguments)

    def context_reply(self, event_name: str, text: str) -> "Json":
        return {"additional_context": text}

    def continue_reply(self, text: str) -> "Json":
        return {"followup_message": text}
