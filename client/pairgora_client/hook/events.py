"""What each client tells a hook, read into one form, and how it wants to be answered."""

import json
import os
import re
import time

TYPE_CHECKING = False  # importing `typing` would be a tenth of a run
if TYPE_CHECKING:
    from typing import Any

_SHELLS = {"bash", "shell", "powershell", "run_shell_command", "run_in_terminal"}
_TURN_ENDS = {"Stop", "stop", "AfterAgent", "agentStop"}
_TEXTS = ("stdout", "stderr", "output", "llmContent", "textResultForLlm")
_CI_VARIABLES = (
    *("CI", "GITHUB_ACTIONS", "GITLAB_CI", "BUILDKITE", "JENKINS_URL", "TF_BUILD"),
    *("TEAMCITY_VERSION", "PAIRGORA_UNATTENDED"),
)


class Event:
    """Raises for input that no client sends, which ends the run in silence."""

    def __init__(self, client: str, sent: "dict[str, Any]") -> None:
        # Cursor runs Claude Code's hooks too.
        self.client, self._sent = "cursor" if "cursor_version" in sent else client, sent
        self.call_id = str(sent.get("tool_use_id") or time.time_ns())
        self.name = self._first("hook_event_name", "hookEventName") or ""
        self.session = str(self._first("conversation_id", "session_id", "sessionId") or "")
        self.is_command = str(self._first("tool_name", "toolName")).lower() in _SHELLS
        self.ends_turn = self.name in _TURN_ENDS or "stopReason" in sent

    def _first(self, *keys: str) -> "Any":
        return next((self._sent[key] for key in keys if self._sent.get(key)), None)

    def _argument(self, name: str) -> "Any":
        given = self._first("tool_input", "toolArgs") or {}
        return (json.loads(given) if isinstance(given, str) else given).get(name)

    def command(self) -> str:
        return str(self._argument("command") or "")

    def result(self) -> tuple[str, bool | None]:
        """What the command printed, and whether it failed, if the client says so."""
        if isinstance(error := self._first("error", "error_message"), str):
            return re.sub(r"\AExit code \d+\n?", "", error), True
        result = self._first("tool_response", "tool_output", "toolResult") or ""
        if self.client == "cursor" and isinstance(result, str) and result.startswith("{"):
            result = json.loads(result)
        if isinstance(result, str):
            return result, None
        output = "\n".join(result[key] for key in _TEXTS if isinstance(result.get(key), str))
        if "llmContent" in result:
            return _unwrapped(output)
        if "exitCode" in result:
            return output, result["exitCode"] != 0
        is_running = result.get("backgroundTaskId") or self._argument("run_in_background")
        return output, False if self.client == "claude-code" and not is_running else None

    def was_interrupted(self) -> bool:
        return bool(self._sent.get("is_interrupt")) or (
            self._sent.get("failure_type") == "permission_denied"
        )

    def may_prolong_turn(self) -> bool:
        """Not if a hook has done so already, the human stopped the turn, or nobody is there."""
        return not (
            self._first("stop_hook_active", "loop_count", "is_background_agent")
            or self._sent.get("status", "completed") != "completed"
            or self._is_unattended()
        )

    def _is_unattended(self) -> bool:
        if any(
            os.environ.get(name, "").lower() not in ("", "0", "false") for name in _CI_VARIABLES
        ):
            return True
        if self.client == "claude-code":  # `claude -p`, and programs built on its SDK
            return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk-")
        if self.client == "codex":  # `codex exec` says so in the first line of its transcript
            return bool(re.search(rb'"source": ?"exec"', _start_of(self._first("transcript_path"))))
        return False

    def with_context(self, text: str) -> "dict[str, Any]":
        if self.client == "cursor":
            return {"additional_context": text}
        if not self.name[:1].isupper():
            return {"additionalContext": text}
        return {"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": text}}

    def going_on(self, text: str) -> "dict[str, Any]":
        if self.client == "cursor":
            return {"followup_message": text}
        return {"decision": "block", "reason": text}


def _unwrapped(content: str) -> tuple[str, bool]:
    """Gemini CLI puts lines of its own around the output, and names only an exit code above 0."""
    lines = content.strip().removeprefix("<untrusted_context>").removesuffix("</untrusted_context>")
    output, failed = lines.strip().removeprefix("Output: "), False
    while True:
        rest, _, last = output.rpartition("\n")
        if not re.match(r"(Exit Code|Signal|Background PIDs|Process Group PGID): ", last):
            return output, failed
        output, failed = rest, failed or bool(re.match(r"Exit Code: -?[1-9]|Signal: \w", last))


def _start_of(path: str | None) -> bytes:
    try:
        with open(path or "", "rb") as file:  # noqa: PTH123
            return file.readline(4096)
    except OSError:
        return b""
