"""Gemini CLI's transcripts: a message is written again whenever one of its tool calls advances."""

import os
from collections.abc import Callable, Iterator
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
from pairgora_client.setup.clients.gemini_cli import GeminiCli

_EDITORS = {"write_file", "replace"}


class GeminiTranscript(Transcript):
    MARKERS = (b'"gemini"', b'"sessionId"')

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._folder = _project_root(path)
        self._message = ""  # the id of the last message
        self._seen: set[str] = set()  # its text and its calls, as far as they were yielded

    def lines(self, on_read: Callable[[int], None]) -> Iterator[bytes]:
        if self.path.suffix == ".jsonl":
            yield from super().lines(on_read)
        else:  # older releases wrote a session as one JSON document
            yield (whole := self.path.read_bytes())
            on_read(len(whole))

    def events_in(self, record: Record) -> Iterator[Event]:
        self.session = string(record.get("sessionId", self.session))
        for message in record.get("messages", [record]):
            if message.get("type") == "gemini":
                yield from self._news_in(message)

    def _news_in(self, message: Record) -> Iterator[Event]:
        if message["id"] != self._message:
            self._message, self._seen = message["id"], set()
        if (text := text_of(message.get("content"))) and text not in self._seen:
            self._seen.add(text)
            yield Remark(text, string(message.get("timestamp", "")))
        for call in message.get("toolCalls", ()):
            if call.get("result") and call["id"] not in self._seen:
                self._seen.add(call["id"])
                yield from self._result(call)

    def _result(self, call: Record) -> Iterator[Event]:
        given, time = call["args"], string(call.get("timestamp", ""))
        reply = call["result"][0].get("functionResponse", {}).get("response", {})
        if "output" not in reply or call.get("status") == "cancelled":
            return
        if call["name"] in _EDITORS:
            yield Edit(os.path.join(self._folder, given["file_path"]), time)  # noqa: PTH118
        elif call["name"] == "run_shell_command" and not given.get("is_background"):
            output, failed = GeminiCli().read_result(string(reply["output"]), given)
            below = given.get("dir_path") or given.get("directory") or ""
            folder = os.path.join(self._folder, below)  # noqa: PTH118
            yield Run(
                string(given["command"]),
                "" if output == "(empty)" else output,
                failed,
                folder,
                time,
            )


def _project_root(path: Path) -> str:
    """Return the folder that a session ran in, which is noted beside the folder `chats`."""
    chats = next((folder for folder in path.parents if folder.name == "chats"), path.parent)
    try:
        return chats.with_name(".project_root").read_text(errors="replace").strip()
    except OSError:
        return ""
