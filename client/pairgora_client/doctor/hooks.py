"""The checks of a hook: its entries, and a run of the listed command on a made-up failure."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pairgora_client.doctor.findings import CALLERS, Finding
from pairgora_client.hook.main import SECONDS, SECONDS_VARIABLE, TRIAL_KEY
from pairgora_client.setup import launch
from pairgora_client.setup.bundle import hook_program
from pairgora_client.setup.clients import Client
from pairgora_client.setup.connections import saved_connections
from pairgora_client.setup.hooks import (
    OUR_PROGRAM,
    command_in,
    listed_entries,
    missed_tools,
    old_settings_file,
)
from pairgora_client.setup.userfiles import git_would_add, parsed, read
from pairgora_common.text import clean_text, one_line

PATIENCE = 30  # seconds; a first run fetches what later runs find on the disk
_REQUESTS_FOR_A_HINT = 2
_MADE_UP_OUTPUT = "Error: pairgora doctor made up this failure to try the hook"


def examine_hook(client: Client, again: str) -> Iterator[Finding]:
    """The findings for a hook that `connect` installed."""
    old_settings = old_settings_file(client)
    if b'"token"' in (read(old_settings) or b"") and git_would_add(old_settings):
        place = old_settings.resolve()
        yield "wrong", f"A token is in {place}, which git would add; rotate it, and run: {again}"
    connection = saved_connections().get(client.key)
    if connection and connection.token_variable and not connection.token_for_hook():
        yield "wrong", f"The hook's token is in {connection.token_variable}, which is not set here."
    yield from _examine(client, client.hook_list(), f"run: {again}")


def examine_plugin_hook(client: Client, folder: Path) -> Iterator[Finding]:
    cure = "write the plugin anew with `pairgora plugin`, and install it again."
    return _examine(client, folder / "hooks" / "hooks.json", cure, folder)


def _examine(
    client: Client, hook_list: Path, cure: str, plugin: Path | None = None
) -> Iterator[Finding]:
    pattern = r"hook\.py" if plugin else OUR_PROGRAM
    entries: dict[str, Any] = {
        event: next((entry for entry in listed if command_in(entry, pattern)), {})
        for event, listed in parsed(hook_list, lambda text: listed_entries(client, text)).items()
    }
    if not all(entries.values()):
        yield "wrong", f"{hook_list} lacks entries of the hook; {cure}"
        return
    if missed := {
        tool for on in client.after_command for tool in missed_tools(client, entries[on])
    }:
        yield "wrong", f"The hook does not fire for {' or '.join(sorted(missed))}; {cure}"
    commands = [command_in(entry, pattern) for entry in entries.values()]
    if plugin:
        commands = [_with_root(client, command, plugin) for command in commands]
    if any(map(launch.can_block, commands)):
        yield "wrong", f"The hook's command is of an old kind, which can block the agent; {cure}"
    for program in dict.fromkeys(map(launch.program_in, commands)):
        if not Path(program).is_file():
            yield "wrong", f"The hook's program, {program}, is missing; {cure}"
            return
    content = read(Path(launch.program_in(commands[0]))) or b""
    if TRIAL_KEY.encode() not in content:
        yield "wrong", f"The hook's program is damaged, or old and sends more than it needs; {cure}"
        return
    if content != hook_program():
        yield "note", f"The hook differs from this version's; {cure}"
    report = _run(client, commands[0])
    if report.get("table_was_damaged") and not report.get("problem"):
        yield "note", "The hook's table of phrases was damaged, and has been fetched again."
    yield _judge(report, cure)
    patience = float(os.environ.get(SECONDS_VARIABLE) or SECONDS)
    if report.get("seconds", 0) * _REQUESTS_FOR_A_HINT > patience:
        took = f"One request took {report['seconds']:.1f} s, and the hook waits {patience:g} s"
        yield "note", f"{took}; set {SECONDS_VARIABLE} to as much as 4, or it may miss hints."


def _with_root(client: Client, command: str, plugin: Path) -> str:
    for variable in client.plugin_root:
        command = command.replace(variable, plugin.as_posix())
    return command


def _run(client: Client, command: str) -> dict[str, Any]:
    """Run the command in the client's shell, and return the hook's report; empty if none came."""
    event = {
        "hook_event_name": client.after_command[0],
        "session_id": "pairgora doctor",
        "tool_name": client.shell_tools[0],
        "tool_input": {"command": "made-up-command"},
        "error": _MADE_UP_OUTPUT,
        TRIAL_KEY: True,
    }
    powershell = [shutil.which("pwsh") or "powershell", "-NoProfile", "-NonInteractive", "-Command"]
    try:
        done = subprocess.run(
            [*(powershell if os.name == "nt" else ["/bin/sh", "-c"]), command],
            input=json.dumps(event).encode(),
            capture_output=True,
            env=os.environ | {SECONDS_VARIABLE: str(PATIENCE)},
            timeout=PATIENCE + 15,
        )
        return {**json.loads(done.stdout)}
    except (subprocess.TimeoutExpired, ValueError, TypeError):
        return {}


def _judge(report: dict[str, Any], cure: str) -> Finding:
    if not report:
        oldest = ".".join(map(str, launch.OLDEST_PYTHON))
        return "wrong", (
            f"The hook does not start: its Python is missing or older than {oldest}, or its "
            f"program is damaged. Put a newer python3 on the PATH, or {cure}"
        )
    if report.get("problem") or report.get("caller") not in CALLERS:
        problem = report.get("problem") or "The site does not answer as a Pairgora site does."
        return "wrong", f"The hook runs, but stays silent. {one_line(clean_text(problem))}"
    return "ok", (
        f"The hook reaches {report['url']} {CALLERS[report['caller']]}. It looked up a made-up "
        f"failure, on Python {report['python']}."
    )
