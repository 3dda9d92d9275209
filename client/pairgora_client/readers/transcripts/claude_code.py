"""Claude Code's transcripts: a `tool_use` block, and later a `tool_result` block with its id."""

import re
from collections.abc import Iterator
from pathlib import Path

from pairgora_client.readers.transcripts.events import (
    Edit,
    Event,
    Record,
    Remark,
    Run,
    Transcript,
    string,
    text_of,
)

_SHELLS = {"Bash", "PowerShell"}
_EDITORS = {"Write", "Edit", "MultiEdit", "NotebookEdit"}
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code -?\d+\r?\n?")
_NO_OUTPUT = re.compile(r"\(\w+ completed with no output\)")


class ClaudeCodeTranscript(Transcript):
    MARKERS = (b'"assistant"', b'"tool_result"')

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._calls: dict[str, tuple[Record, str]] = {}  # with the folder that each started in

    def events_in(self, record: Record) -> Iterator[Event]:
        if record.get("type") not in ("assistant", "user"):
            return
        self.session = string(record.get("sessionId", self.session))
        content, time = record["message"]["content"], string(record.get("timestamp", ""))
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            kind = block["type"]
            if kind == "text" and record["type"] == "assistant":
                yield Remark(string(block["text"]), time)
            elif kind == "tool_use" and (block["name"] in _SHELLS or block["name"] in _EDITORS):
                self._calls[block["id"]] = block, string(record.get("cwd", ""))
            elif kind == "tool_result" and block["tool_use_id"] in self._calls:
                call, folder = self._calls.pop(block["tool_use_id"])
                if not _is_unfinished(call, record.get("toolUseResult")):
                    yield from _result(call, block, folder, time)


def _is_unfinished(call: Record, details: object) -> bool:
    if isinstance(details, dict) and (details.get("interrupted") or "backgroundTaskId" in details):
        return True
    return bool(call["input"].get("run_in_background"))


def _result(call: Record, result: Record, folder: str, time: str) -> Iterator[Event]:
    given = call["input"]
    if call["name"] in _EDITORS:
        if not result.get("is_error"):
            yield Edit(string(given.get("file_path") or given["notebook_path"]), time)
        return
    command, output = string(given["command"]), text_of(result.get("content"))
    if not result.get("is_error"):
        yield Run(command, "" if _NO_OUTPUT.fullmatch(output) else output, False, folder, time)
    elif code := _EXIT_CODE.match(output):  # without one, the command was refused and never ran
        yield Run(command, output[code.end() :], True, folder, time)
