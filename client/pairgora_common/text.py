"""Cleaning and shortening of text."""

import hashlib
import json
import re
from datetime import UTC, datetime

_TERMINAL_CODES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # colours and cursor moves
    r"|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # titles and hyperlinks
    r"|\x1b[()][0-9A-Z]"  # character sets
)
# Joiners (U+200C, U+200D) and single variation selectors stay: scripts and emoji need them.
_UNSEEN = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f"  # control characters
    "\ud800-\udfff\ufffe\uffff"  # not encodable, or not allowed in a feed
    "\u200b\u2060-\u2064\ufeff"  # zero-width
    "\u202a-\u202e\u2066-\u2069"  # direction overrides
    "\U000e0000-\U000e007f]"  # tag characters
    "|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{2,}"  # a run of selectors can spell hidden bytes
)


def clean_text(text: str) -> str:
    """Drop what cannot be stored or seen, and write every line break as a newline."""
    if not (text.isascii() and text.replace("\n", "").isprintable()):
        text = _UNSEEN.sub("", _TERMINAL_CODES.sub("", text))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def trim(text: str) -> str:
    """Strip the ends, but keep the indentation of a block whose next line is indented too."""
    text = text.rstrip()
    body = text.lstrip()
    if body.partition("\n")[2][:1] in (" ", "\t"):
        return text[text.rfind("\n", 0, len(text) - len(body)) + 1 :]
    return body


def one_line(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, length: int) -> str:
    """At most `length` characters, ending in an ellipsis if any were cut."""
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def fingerprint(*parts: object) -> str:
    """A hash that is equal for equal JSON values, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def start_and_end(text: str, length: int) -> str:
    """Return at most `length` characters: the text, or its first and mostly its last lines.

    It cuts between lines where it can, as half a line may hold half a secret.
    """
    if len(text) <= length:
        return text
    start, end = text[: length // 3], text[len(text) - (length - length // 3 - 1) :]
    start = start.rpartition("\n")[0] or start.rpartition(" ")[0]
    end = end.partition("\n")[2] or end.partition(" ")[2] or end
    return f"{start}\n{end}"
