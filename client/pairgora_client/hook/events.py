"""What a client tells a hook, read into one form."""

import json
import os
import re
import time

from pairgora_client.setup.clients import CLIENTS

TYPE_CHECKING = False  # importing `typing` would slow every run
if TYPE_CHECKING:
    from typing import Any

# Clients run each other's hooks, so every client's names count. The last is VS Code's own.
_SHELL_TOOLS = {tool.lower() for one in CLIENTS.values() for tool in one.shell_tools}
_SHELL_TOOLS.add("run_in_terminal")
_TURN_ENDS = {client.after_turn for client in CLIENTS.values() if client.after_turn}
_CI_VARIABLES = (
    *("CI", "GITHUB_ACTIONS", "GITLAB_CI", "BUILDKITE", "JENKINS_URL", "TF_BUILD"),
    *("TEAMCITY_VERSION", "PAIRGORA_UNATTENDED"),
)


class Event:
    """One call of the hook. Input that no client sends raises, which ends the run in silence."""

    def __init__(self, client: str, sent: "dict[str, Any]") -> None:
        self._sent = sent
        # Cursor runs Claude Code's hooks too.
        self.client = CLIENTS["cursor" if "cursor_version" in sent else client]
        self.name = self._first("hook_event_name", "hookEventName") or ""
        self.session = str(self._first("conversation_id", "session_id", "sessionId") or "")
        # A subagent shares its parent's session, but sees nothing that the parent was told.
        self.agent = str(self._first("agent_id", "agentId") or "")
        self.call_id = str(sent.get("tool_use_id") or time.time_ns())
        self.cwd = str(sent.get("cwd") or (sent.get("workspace_roots") or ["."])[0])
        self.is_command = str(self._first("tool_name", "toolName")).lower() in _SHELL_TOOLS
        self.ends_turn = self.name in _TURN_ENDS or "stopReason" in sent

    def _first(self, *keys: str) -> "Any":
        return next((self._sent[key] for key in keys if self._sent.get(key)), None)

    def _arguments(self) -> "Any":
        given = self._first("tool_input", "toolArgs") or {}
        return json.loads(given) if isinstance(given, str) else given

    def command(self) -> str:
        return str(self._arguments().get("command") or "")

    def result(self) -> tuple[str, bool | None]:
        """What the command printed, and whether it failed, or None if the client does not say."""
        if isinstance(error := self._first("error", "error_message"), str):
            return re.sub(r"\AExit code -?\d+\r?\n?", "", error), True
        result = self._first("tool_response", "tool_output", "toolResult") or ""
        return self.client.read_result(result, self._arguments())

    def was_interrupted(self) -> bool:
        return bool(self._sent.get("is_interrupt")) or (
            self._sent.get("failure_type") == "permission_denied"
        )

    def may_prolong_turn(self) -> bool:
        """Say whether the hook may make the agent go on at the end of this turn.

        It may not if a hook has done so already, the human stopped the turn, or nobody is there.
        """
        return not (
            self._first("stop_hook_active", "loop_count", "is_background_agent")
            or self._sent.get("status", "completed") != "completed"
            or any(os.environ.get(n, "").lower() not in ("", "0", "false") for n in _CI_VARIABLES)
            or self.client.is_unattended(self._sent)
        )
