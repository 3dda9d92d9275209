"""Readers for the transcripts that agent clients keep on this machine."""

from pairgora_client.readers.transcripts.claude_code import ClaudeCodeTranscript
from pairgora_client.readers.transcripts.codex import CodexTranscript
from pairgora_client.readers.transcripts.events import Edit, Event, Remark, Run, Transcript
from pairgora_client.readers.transcripts.gemini_cli import GeminiTranscript

__all__ = ["READERS", "Edit", "Event", "Remark", "Run", "Transcript"]

READERS: dict[str, type[Transcript]] = {
    "claude-code": ClaudeCodeTranscript,
    "codex": CodexTranscript,
    "gemini-cli": GeminiTranscript,
}
