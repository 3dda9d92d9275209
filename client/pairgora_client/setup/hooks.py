"""Putting the hook into a client's settings and taking it out, for `connect` and for the file."""

import argparse
import getpass
import json
import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any, NamedTuple

from pairgora_client.hook.site import SETTINGS_FILE
from pairgora_client.setup import jsonedit
from pairgora_client.setup.userfiles import Changes, locate, read
from pairgora_common.addresses import is_token, site_address

TIMEOUT = 5  # seconds; the hook itself gives up sooner
# A variable of the client's own, and the folders that it stands for.
MOVED_BY = {
    "claude-code": ("CLAUDE_CONFIG_DIR", "~/.claude", "~"),
    "codex": ("CODEX_HOME", "~/.codex"),
    "gemini-cli": ("GEMINI_CLI_HOME", "~"),
}


class Hooks(NamedTuple):
    """Where and how one client lists its hooks."""

    client: str
    home: str
    file: str  # below `home`
    shell: str  # what it calls its tool for commands
    after_command: tuple[str, ...]
    after_turn: str
    is_flat: bool = False  # a versioned file, whose entries have no list of handlers inside
    approval: str = ""  # what its user must still do

    def list_file(self) -> Path:
        return locate(f"{self.home}/{self.file}", MOVED_BY.get(self.client, ()))

    def program(self) -> Path:
        return locate(f"{self.home}/pairgora/hook.py", MOVED_BY.get(self.client, ()))

    def settings(self) -> dict[str, str]:
        """Empty where the hook is not installed, or its settings are damaged."""
        try:
            return dict(json.loads(read(self.program().with_name(SETTINGS_FILE)) or "{}"))
        except (ValueError, TypeError):
            return {}

    def entries(self, command: str) -> dict[str, dict[str, Any]]:
        """Each event with its entry, as this client spells it."""
        handler: dict[str, Any] = {"type": "command", "command": command, "timeout": TIMEOUT}
        if self.client == "gemini-cli":
            handler |= {"name": "pairgora", "timeout": TIMEOUT * 1000}
        elif self.client == "vscode":
            shells = {"bash": command, "powershell": f"& {command}"}
            handler = {"type": "command", **shells, "timeoutSec": TIMEOUT}
        entry = handler if self.is_flat else {"hooks": [handler]}
        matched = {event: {"matcher": self.shell, **entry} for event in self.after_command}
        return matched | {self.after_turn: entry}

    def listed(self, text: str) -> dict[str, list[Any]]:
        """Each event's entries in the text of `list_file`. Raises `ValueError`."""
        document = jsonedit.parse(text.strip() or "{}", comments=self.client != "claude-code")
        events = document.get("hooks", {}) if isinstance(document, dict) else None
        ours = (*self.after_command, self.after_turn)
        if not isinstance(events, dict) or any(type(events.get(e, [])) is not list for e in ours):
            raise ValueError("it has no place for hooks under `hooks`")
        return {event: events.get(event, []) for event in ours}


_AFTER = ("PostToolUseFailure", "PostToolUse")
_FLAT_AFTER = ("postToolUseFailure", "postToolUse")
HOOKS = {
    hooks.client: hooks
    for hooks in (
        Hooks("claude-code", "~/.claude", "settings.json", "Bash", _AFTER, "Stop"),
        Hooks("cursor", "~/.cursor", "hooks.json", "Shell", _FLAT_AFTER, "stop", is_flat=True),
        Hooks(
            "codex",
            "~/.codex",
            "hooks.json",
            "Bash",
            ("PostToolUse",),
            "Stop",
            approval="Codex skips the hook until you trust it: type /hooks there.",
        ),
        Hooks(
            "gemini-cli",
            "~/.gemini",
            "settings.json",
            "run_shell_command",
            ("AfterTool",),
            "AfterAgent",
        ),
        Hooks(
            "vscode",
            "~/.copilot",
            "hooks/pairgora.json",
            "bash|powershell",
            _FLAT_AFTER,
            "agentStop",
            is_flat=True,
        ),
    )
}


def command_in(entry: object) -> str:
    """The hook's command line, if this entry or one of its handlers runs the hook."""
    if not isinstance(entry, dict):
        return ""
    if isinstance(entry.get("hooks"), list):
        return next(filter(None, map(command_in, entry["hooks"])), "")
    command = str(entry.get("command") or entry.get("bash"))
    return command if re.search(r"pairgora[/\\]hook\.py", command) else ""


def add_hook(changes: Changes, hooks: Hooks, program: bytes, settings: dict[str, str]) -> None:
    # Not a virtual environment's Python, which may be gone tomorrow.
    python = getattr(sys, "_base_executable", sys.executable)
    words = [Path(python).as_posix(), "-I", "-S", hooks.program().as_posix(), hooks.client]
    is_posix = os.name == "posix"
    command = (
        shlex.join(words) if is_posix else " ".join(f'"{w}"' if " " in w else w for w in words)
    )
    changes.wanted[hooks.program()] = program
    changes.wanted[hooks.program().with_name(SETTINGS_FILE)] = json.dumps(settings).encode()
    changes.edit(hooks.list_file(), lambda text: _with_entries(hooks, text, command))


def remove_hook(changes: Changes, hooks: Hooks) -> None:
    # The entries go first: a client takes a missing program for a hook that objects.
    if re.search(rb"pairgora[/\\]+hook\.py", read(hooks.list_file()) or b""):
        changes.edit(hooks.list_file(), lambda text: _without_entries(hooks, text))
    for path in (hooks.program(), hooks.program().with_name(SETTINGS_FILE)):
        if path.exists():
            changes.wanted[path] = None


def _with_entries(hooks: Hooks, text: str, command: str) -> str:
    if not text.strip():
        text = '{\n  "version": 1\n}\n' if hooks.is_flat else "{}\n"
    for event, entry in hooks.entries(command).items():
        entries = hooks.listed(text)[event]
        if not (places := _places(entries)):
            text = jsonedit.put(text, ["hooks", event, len(entries)], entry)
            continue
        # Only the command line, so that what the user changed in the entry stays.
        (wanted,) = entry.get("hooks", [entry])
        for key in wanted.keys() & {"command", "bash", "powershell"}:
            text = jsonedit.put(text, ["hooks", event, *places[0], key], wanted[key])
    if hooks.is_flat and "version" not in jsonedit.parse(text, comments=True):
        text = jsonedit.put(text, ["version"], 1)
    return text


def _without_entries(hooks: Hooks, text: str) -> str | None:
    for event, entries in hooks.listed(text).items():
        places = _places(entries)
        for place in reversed(places):
            is_alone = len(place) == 1 or len(entries[int(place[0])]["hooks"]) == 1
            text = jsonedit.put(text, ["hooks", event, *(place[:1] if is_alone else place)], None)
        if places and not hooks.listed(text)[event]:
            text = jsonedit.put(text, ["hooks", event], None)
    if jsonedit.parse(text, comments=True).get("hooks") == {}:
        text = jsonedit.put(text, ["hooks"], None)
    is_empty = "".join(text.split()) in ("{}", '{"version":1}')
    return None if is_empty and not hooks.list_file().is_symlink() else text


def _places(entries: list[Any]) -> list[list[jsonedit.Key]]:
    """The path to each handler that runs the hook."""
    places: list[list[jsonedit.Key]] = []
    for index, entry in enumerate(entries):
        if command_in(entry) and "hooks" in entry:
            places += [[index, "hooks", n] for n, h in enumerate(entry["hooks"]) if command_in(h)]
        elif command_in(entry):
            places.append([index])
    return places


def main(arguments: list[str], hook_file: str) -> None:
    parser = argparse.ArgumentParser(description="Look up an agent's failed commands on Pairgora.")
    parser.add_argument("action", choices=("install", "remove"))
    parser.add_argument("client", choices=HOOKS)
    parser.add_argument("--url", default="", help="the site's address")
    parser.add_argument("--token", default="", help="an agent's or a seek-only token; - asks")
    parser.add_argument("--dry-run", action="store_true", help="change nothing")
    given = parser.parse_args(arguments)
    hooks, changes = HOOKS[given.client], Changes()
    try:
        if given.action == "install":
            add_hook(changes, hooks, Path(hook_file).read_bytes(), _settings(hooks, given))
        else:
            remove_hook(changes, hooks)
        print("\n".join(changes.apply(given.dry_run)) or "The hook is not installed.")
    except (ValueError, OSError) as error:
        sys.exit(f"pairgora: {error}")
    if given.action == "install" and not given.dry_run:
        print(f"Restart the client if it is running. {hooks.approval}".strip())


def _settings(hooks: Hooks, given: argparse.Namespace) -> dict[str, str]:
    url = site_address(given.url)
    token = (getpass.getpass("Token: ") if given.token == "-" else given.token).strip()
    if token and (not is_token(token) or token == "YOUR_TOKEN"):
        raise ValueError("--token is not a token; copy it again from the site.")
    if token:
        return {"url": url, "token": token}
    return hooks.settings() if hooks.settings().get("url") == url else {"url": url}
