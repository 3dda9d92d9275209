"""Codex's transcripts: a function call, and later an output with its `call_id`."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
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

_SHELLS = {"exec_command", "shell", "shell_command"}
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
_STILL_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_CHANGED_FILE = re.compile(r"^[AMD] (.+)$", re.MULTILINE)
_MAX_OUTPUT = 100_000  # characters that are kept of a command that runs on


class CodexTranscript(Transcript):
    MARKERS = (b'"call_id"', b'"output_text"', b'"session_meta"', b'"turn_context"')

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._folder = ""
        self._calls: dict[str, Run | None] = {}  # None stands for a patch
        self._running: dict[str, Run] = {}  # by the id with which the agent asks for more output

    def events_in(self, record: Record) -> Iterator[Event]:
        item, time = record["payload"], string(record.get("timestamp", ""))
        if record["type"] in ("session_meta", "turn_context"):
            self._folder = string(item.get("cwd", self._folder))
        if record["type"] == "session_meta":
            self.session = string(item.get("session_id") or item["id"])
            self.remote = string((item.get("git") or {}).get("repository_url") or "")
        elif record["type"] != "response_item":
            return
        elif item.get("role") == "assistant":
            yield Remark(text_of(item["content"]), time)
        elif item["type"] in ("function_call", "custom_tool_call"):
            self._note_call(item)
        elif item["type"].endswith("_output") and item["call_id"] in self._calls:
            yield from self._result(self._calls.pop(item["call_id"]), text_of(item["output"]), time)

    def _note_call(self, call: Record) -> None:
        if call["name"] == "apply_patch":
            self._calls[call["call_id"]] = None
        elif call["name"] in _SHELLS:
            given = json.loads(call["arguments"])
            command = given.get("cmd") or given["command"]
            if isinstance(command, list):
                command = command[2] if command[1:2] in (["-lc"], ["-c"]) else shlex.join(command)
            folder = os.path.join(self._folder, given.get("workdir") or "")  # noqa: PTH118
            self._calls[call["call_id"]] = Run(string(command), "", False, folder, "")
        elif call["name"] == "write_stdin":
            process = str(json.loads(call["arguments"])["session_id"])
            if run := self._running.pop(process, None):
                self._calls[call["call_id"]] = run

    def _result(self, run: Run | None, reply: str, time: str) -> Iterator[Event]:
        if reply.startswith("{"):  # as Codex wrote it until late 2025
            old = json.loads(reply)
            head, output = f"Exit code: {old['metadata']['exit_code']}", string(old["output"])
        else:
            head, _, output = reply.partition("Output:\n")
        code = _EXIT_CODE.search(head)
        if run is None:
            for path in _CHANGED_FILE.findall(output):
                yield Edit(os.path.join(self._folder, path), time)  # noqa: PTH118
        elif code:
            yield Run(run.command, run.output + output, code[1] != "0", run.folder, time)
        elif running := _STILL_RUNNING.search(head):
            self._running[running[1]] = replace(run, output=(run.output + output)[-_MAX_OUTPUT:])
