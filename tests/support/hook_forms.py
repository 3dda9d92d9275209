"""An installed hook, fed as each client feeds it. Tests and benchmark share this."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from pairgora_client.setup.bundle import hook_program

Json = dict[str, Any]
PATIENCE = "PAIRGORA_HOOK_SECONDS"
PYTHON = os.environ.get("HOOK_PYTHON") or sys.executable  # the one that runs the hook
SH = ("/bin/sh", "-c")
FILES = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini-cli": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
    "vscode": ".copilot/hooks/pairgora.json",
}


def after_command(client: str, session: str, command: str, output: str, code: int) -> Json:
    common = {"session_id": session, "cwd": "/work", "tool_input": {"command": command}}
    if client == "gemini-cli":
        status = f"\nExit Code: {code}" if code else ""
        shown = f"Output: {output.rstrip()}{status}\nProcess Group PGID: 4242"
        wrapped = f"<untrusted_context>\n{shown}\n</untrusted_context>"
        event = {"hook_event_name": "AfterTool", "tool_name": "run_shell_command"}
        return common | event | {"tool_response": {"llmContent": wrapped, "returnDisplay": output}}
    if client == "cursor":
        event = {"hook_event_name": "postToolUse", "tool_name": "Shell", "conversation_id": session}
        return common | event | {"tool_output": json.dumps({"exitCode": code, "stdout": output})}
    if client == "vscode":
        result = {"error": output} if code else {"toolResult": {"textResultForLlm": output}}
        arguments = json.dumps({"command": command})
        return {"sessionId": session, "toolName": "bash", "toolArgs": arguments, **result}
    common |= {"hook_event_name": "PostToolUse", "tool_name": "Bash"}
    if client == "codex":
        return common | {"tool_response": output}
    if code:
        failure = {"hook_event_name": "PostToolUseFailure", "error": f"Exit code {code}\n{output}"}
        return common | failure
    return common | {"tool_response": {"stdout": output, "stderr": "", "interrupted": False}}


def after_turn(client: str, session: str) -> Json:
    if client == "vscode":
        return {"sessionId": session, "stopReason": "end_turn"}
    name = {"gemini-cli": "AfterAgent", "cursor": "stop"}.get(client, "Stop")
    return {"session_id": session, "hook_event_name": name, "stop_hook_active": False}


def listed_command(hook_list: Path) -> str:
    """The first command line in a client's list of hooks."""
    (entry,), *_ = json.loads(hook_list.read_text())["hooks"].values()
    (handler,) = entry.get("hooks", [entry])
    return handler.get("command") or handler["bash"]


class InstalledHook:
    """Set up as /connect says, and run by the command line that the client's file then holds."""

    def __init__(
        self, home: Path, client: str, url: str, token: str = "", python: str | Path = PYTHON
    ) -> None:
        # Patient, so that a busy machine costs no hint. What measures time takes that out.
        self.client, self.env = client, {"HOME": str(home), PATIENCE: "20"}
        home.mkdir(parents=True, exist_ok=True)
        download = home / "pairgora-hook.py"
        download.write_bytes(hook_program())
        install = [python, "-I", "-S", str(download), "install", client, "--url", url]
        subprocess.run([*install, "--token", token], env=self.env, check=True, capture_output=True)
        self.command = [*SH, listed_command(home / FILES[client])]

    def send(self, event: Json | bytes, **env: str) -> str:
        """What it prints. It must exit with 0 and print no error."""
        sent = event if isinstance(event, bytes) else json.dumps(event).encode()
        done = subprocess.run(
            self.command, input=sent, env=self.env | env, capture_output=True, timeout=30
        )
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout.decode()

    def ran(self, command: str, output: str, code: int = 1, session: str = "s", **env: str) -> str:
        return self.send(after_command(self.client, session, command, output, code), **env)

    def turn_ended(self, session: str = "s", **env: str) -> str:
        return self.send(after_turn(self.client, session), **env)
