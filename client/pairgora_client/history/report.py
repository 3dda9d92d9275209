"""What `pairgora history` prints. Every text from a transcript is masked and shortened here."""

import textwrap
from typing import Any

from pairgora_client.history.scan import History
from pairgora_client.history.tally import Failure
from pairgora_client.redact import masked
from pairgora_common.text import clean_text, one_line, shorten

MAX_TEXT = 400  # characters of a line, a command or a remark
_MAX_MASKED = 20_000

Json = dict[str, Any]


def as_json(history: History, limit: int) -> Json:
    return {
        "failures": [_entry(failure) for failure in history.failures[:limit]],
        "total": len(history.failures),
        "transcripts": history.transcripts,
        "left_out": {"slips": history.slips, "covered": history.covered},
        "unreadable": {"files": history.unreadable_files, "lines": history.unreadable_lines},
    }


def _entry(failure: Failure) -> Json:
    example = failure.example
    assert example is not None
    return {
        "project": example.project,
        "folder": _safe(example.folder),
        "command": _safe(example.command),
        "lines": list(map(_safe, example.lines)),
        "commands_between": list(map(_safe, example.commands_between)),
        "files_changed": list(map(_safe, example.files_changed)),
        "passing_command": _safe(example.passing_command),
        "agent_said": list(map(_safe, example.agent_said)),
        "sessions": len(failure.sessions),
        "clients": sorted(failure.clients),
        "failed_runs": failure.failed_runs,
        "seconds": failure.seconds,
        "last_seen": _safe(example.time),
        "transcript": _safe(str(example.transcript)),
    }


def _safe(text: str) -> str:
    return shorten(masked(clean_text(text[:_MAX_MASKED])), MAX_TEXT)


def as_text(report: Json, *, everywhere: bool) -> str:
    """Lay out what `as_json` returned for a terminal."""
    entries = [
        _entry_text(number, entry, everywhere) for number, entry in enumerate(report["failures"], 1)
    ]
    return "\n\n".join([*entries, _summary(report, everywhere)])


def _entry_text(number: int, entry: Json, names_project: bool) -> str:
    minutes, seconds = divmod(entry["seconds"], 60)
    facts = [
        _counted(entry["sessions"], "session"),
        _counted(entry["failed_runs"], "failed run"),
        f"{minutes} min" if minutes else f"{seconds} s",
        *([f"last on {entry['last_seen'][:10]}"] if entry["last_seen"] else []),
        *([entry["project"] or entry["folder"]] if names_project else []),
    ]
    rows = {
        "Failed": [entry["command"]],
        "Printed": entry["lines"],
        "Then ran": entry["commands_between"],
        "Changed": entry["files_changed"],
        "Passed": [entry["passing_command"]],
        "Agent said": list(map(one_line, entry["agent_said"])),
    }
    lines = [f"{number}. {', '.join(facts)}"]
    for label, texts in rows.items():
        if texts:
            block = textwrap.indent("\n".join(texts), " " * 15)
            lines.append(f"   {label:<12}{block.lstrip()}")
    return "\n".join(lines)


def _summary(report: Json, everywhere: bool) -> str:
    found, shown = report["total"], len(report["failures"])
    transcripts = _counted(report["transcripts"], "transcript")
    lines = [f"Found {_counted(found, 'failure')} worth a Card in {transcripts}."]
    if shown < found:
        lines.append(f"These are the first {shown}; --limit shows more.")
    slips, covered = report["left_out"].values()
    if slips or covered:
        lines.append(f"Left out: {_counted(slips, 'slip')}, and {covered:,} that a Card covers.")
    files, damaged = report["unreadable"].values()
    if files or damaged:
        lines.append(
            f"Skipped as unreadable: {_counted(files, 'file')}, {_counted(damaged, 'line')}."
        )
    if found:
        lines.append(
            "To turn them into Cards, run Pairgora's prompt `reflect history` in your agent."
        )
    elif not everywhere:
        lines.append("That is for this folder's project; --all lists every project's failures.")
    return "\n".join(lines)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
