"""Putting the hook into a client's settings, and taking it out again."""

import re
from pathlib import Path
from typing import Any

from pairgora_client.setup import jsonedit, launch
from pairgora_client.setup.clients import Client
from pairgora_client.setup.connections import Connection, planned_connections
from pairgora_client.setup.userfiles import Changes, read, read_settings

OUR_PROGRAM = r"pairgora[/\\]+hook\.py"
_COMMAND_KEYS = ("command", "bash", "powershell")


def hook_entries(client: Client, command: str) -> dict[str, dict[str, Any]]:
    """Each event that the hook needs, with its entry as this client spells it."""
    handler = client.hook_handler(command)
    entry = handler if client.has_flat_hooks else {"hooks": [handler]}
    for_commands = {"matcher": "|".join(client.shell_tools), **entry}
    return dict.fromkeys(client.after_command, for_commands) | {client.after_turn: entry}


def listed_entries(client: Client, text: str) -> dict[str, list[Any]]:
    """All entries that the text of a list of hooks has for those events. Raises `ValueError`."""
    document = jsonedit.parse(text.strip() or "{}", comments=client.allows_comments)
    events = document.get("hooks", {}) if isinstance(document, dict) else None
    ours = (*client.after_command, client.after_turn)
    if not isinstance(events, dict) or any(type(events.get(e, [])) is not list for e in ours):
        raise ValueError("it has no place for hooks under `hooks`")
    return {event: events.get(event, []) for event in ours}


def command_in(entry: object, program: str = OUR_PROGRAM) -> str:
    """The hook's command line, if this entry or one of its handlers runs the hook."""
    if not isinstance(entry, dict):
        return ""
    if isinstance(entry.get("hooks"), list):
        return next(filter(None, (command_in(one, program) for one in entry["hooks"])), "")
    command = str(entry.get("command") or entry.get("bash"))
    return command if re.search(program, command) else ""


def missed_tools(client: Client, entry: dict[str, Any]) -> list[str]:
    """The client's tools for commands that this entry's matcher does not meet."""
    matcher = str(entry.get("matcher") or "*")
    try:
        pattern = re.compile(".*" if matcher == "*" else matcher)
    except re.error:
        return list(client.shell_tools)
    return [tool for tool in client.shell_tools if not pattern.fullmatch(tool)]


def has_hook(client: Client) -> bool:
    """Whether the client has the hook's program or lists it."""
    return bool(client.hooks_file) and (client.hook_program().exists() or _is_listed(client))


def earlier_connection(changes: Changes, client: Client, url: str) -> Connection:
    """What is known of the client's connection to this site; at least the site's address."""
    saved = planned_connections(changes).get(client.key)
    if saved and saved.url == url:
        return saved
    try:
        old = read_settings(old_settings_file(client))
    except ValueError:
        old = {}
    return Connection(url, hook_token=str(old.get("token", "")) if old.get("url") == url else "")


def old_settings_file(client: Client) -> Path:
    """Where release 0.2.0 kept the hook's address and token. Installing moves them out of it."""
    return client.hook_program().with_name("hook.json")


def add_hook(changes: Changes, client: Client, program: bytes) -> None:
    """Plan to install the hook, or to bring an installed one up to date."""
    command = launch.command_line(client.hook_program(), client.key)
    changes.wanted[client.hook_program()] = program
    changes.remove(old_settings_file(client))
    changes.edit(client.hook_list(), lambda text: _with_entries(client, text, command))


def remove_hook(changes: Changes, client: Client) -> None:
    if _is_listed(client):
        changes.edit(client.hook_list(), lambda text: _without_entries(client, text))
    changes.remove(client.hook_program())
    changes.remove(old_settings_file(client))


def _is_listed(client: Client) -> bool:
    return bool(re.search(OUR_PROGRAM.encode(), read(client.hook_list()) or b""))


def _with_entries(client: Client, text: str, command: str) -> str:
    if not text.strip():
        text = '{\n  "version": 1\n}\n' if client.has_flat_hooks else "{}\n"
    for event, entry in hook_entries(client, command).items():
        text = _with_entry(client, text, event, entry)
    if client.has_flat_hooks and "version" not in jsonedit.parse(text, comments=True):
        text = jsonedit.put(text, ["version"], 1)
    return text


def _with_entry(client: Client, text: str, event: str, wanted: dict[str, Any]) -> str:
    """Add the entry. Of one that is there, only the command and too narrow a matcher change."""
    entries = listed_entries(client, text)[event]
    places = _handler_places(entries)
    if places and "matcher" in wanted and missed_tools(client, entries[int(places[0][0])]):
        if _is_alone(entries, places[0]):
            text = jsonedit.put(text, ["hooks", event, places[0][0], "matcher"], wanted["matcher"])
        else:  # the user's own handlers share that matcher, so the hook moves to a new entry
            text, places = _without_handlers(client, text, event), []
    if not places:
        end = len(listed_entries(client, text)[event])
        return jsonedit.put(text, ["hooks", event, end], wanted)
    (handler,) = wanted.get("hooks", [wanted])
    for place in places:
        for key in filter(handler.get, _COMMAND_KEYS):
            text = jsonedit.put(text, ["hooks", event, *place, key], handler[key])
    return text


def _without_entries(client: Client, text: str) -> str | None:
    for event, entries in listed_entries(client, text).items():
        text = _without_handlers(client, text, event)
        if entries and not listed_entries(client, text)[event]:
            text = jsonedit.put(text, ["hooks", event], None)
    if jsonedit.parse(text, comments=True).get("hooks") == {}:
        text = jsonedit.put(text, ["hooks"], None)
    is_empty = "".join(text.split()) in ("{}", '{"version":1}')
    return None if is_empty and not client.hook_list().is_symlink() else text


def _without_handlers(client: Client, text: str, event: str) -> str:
    entries = listed_entries(client, text)[event]
    for place in reversed(_handler_places(entries)):
        removed = place[:1] if _is_alone(entries, place) else place
        text = jsonedit.put(text, ["hooks", event, *removed], None)
    return text


def _is_alone(entries: list[Any], place: list[jsonedit.Key]) -> bool:
    return len(place) == 1 or len(entries[int(place[0])]["hooks"]) == 1


def _handler_places(entries: list[Any]) -> list[list[jsonedit.Key]]:
    """The path to each handler that runs the hook."""
    places: list[list[jsonedit.Key]] = []
    for index, entry in enumerate(entries):
        if command_in(entry) and "hooks" in entry:
            places += [[index, "hooks", n] for n, h in enumerate(entry["hooks"]) if command_in(h)]
        elif command_in(entry):
            places.append([index])
    return places
