"""Reading records from JSON Lines, an array or pretty-printed JSON, a window at a time."""

import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TextIO

from pairgora_common.errors import Refusal
from pairgora_common.jsondata import MAX_BODY_BYTES, MAX_DEPTH, too_deep

MAX_INDENT = 200
_WINDOWS = (8 * 1024, 128 * 1024, MAX_BODY_BYTES)
_decode = json.JSONDecoder(strict=False).raw_decode
_FILLER = re.compile(r"[\s,\ufeff\x1a\x1e]*")
_ARRAY_OF_OBJECTS = re.compile(r"\[\s*(?:\[\s*)?[{\]]")
# An API's reply around its records: {"data": […]}, or GraphQL's {"data": {… {"nodes": […].
_ENVELOPE = re.compile(r'(?:\{\s*"\w+"\s*:\s*){0,5}\{\s*"(?:data|items|nodes|edges)"\s*:\s*\[')
_PRETTY_START = re.compile(r"\{[ \t]*\n(?!\{)")
_BRACKET_OR_STRING = re.compile(r'[{}]|"(?:[^"\\\n]|\\.)*+"?')


@dataclass(frozen=True)
class Record:
    line: int
    value: Any  # a `Refusal` if it could not be read
    file: str = ""  # of a note


def as_text(file: io.BufferedReader) -> TextIO:
    """Decode a file as UTF-8, UTF-16 or UTF-32. Reading other bytes raises `UnicodeError`."""
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]))


def not_text() -> Refusal:
    message = "This is not text in UTF-8 or UTF-16; if it should be, save it as UTF-8."
    return Refusal(422, "invalid_encoding", message)


def too_long() -> Refusal:
    return Refusal(413, "too_large", "This record is over the limit of 1 MB; split it.")


def _not_json(what: str) -> Refusal:
    return Refusal(422, "invalid_json", f"This is not valid JSON: {what}.")


def _not_an_object() -> Refusal:
    return Refusal(422, "invalid_record", "A record must be a JSON object.")


class _Cursor:
    """A place in a text, with the largest possible record always in memory after it."""

    def __init__(self, source: TextIO) -> None:
        self.source = source
        self.text = ""
        self.at = 0
        self.line = 1
        self.indent = 0  # of the latest line that had a record at its start
        self.drained = False
        self.move_to(0)

    def move_to(self, position: int) -> None:
        passed = self.text[self.at : position]
        self.line += passed.count("\n")
        if "\n" in passed and not (margin := passed.rpartition("\n")[2]).strip():
            self.indent = min(len(margin), MAX_INDENT)
        self.at = position
        if not self.drained and len(self.text) - position <= MAX_BODY_BYTES:
            more = self.source.read(2 * MAX_BODY_BYTES)
            self.text, self.at, self.drained = self.text[position:] + more, 0, not more

    def skip_filler(self) -> str:
        """Pass spaces and commas, and return the next character, or "" at the end."""
        while (filler := _FILLER.match(self.text, self.at)) and filler[0]:
            self.move_to(filler.end())
        return self.text[self.at : self.at + 1]

    def read_value(self, in_array: bool) -> Any:
        """Read the next record. A `Refusal` is returned if it was passed, and else raised."""
        for size in _WINDOWS:
            window = self.text[self.at : self.at + size]
            try:
                value, length = _decode(window)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos > size - 10
                if len(window) == size and is_cut:
                    continue
                reason = error.msg.removesuffix(" at").removesuffix(" starting")
                where = self.line + error.lineno - 1
                raise _not_json(f"{reason[0].lower()}{reason[1:]} by line {where}") from None
            except RecursionError:
                raise too_deep() from None
            except ValueError:
                raise _not_json("a number has too many digits") from None
            if not (in_array or isinstance(value, dict)):
                raise _not_an_object()
            self.move_to(self.at + length)
            return value if isinstance(value, dict) else _not_an_object()
        raise too_long()

    def skip_broken(self, in_array: bool) -> None:
        """Go to where the next record should start: in JSON Lines, the next line.

        Elsewhere it is the next line that opens an object no further in than this one does. In an
        array, whose records may share lines, it is after the matching brace if that is sooner.
        """
        next_record = re.compile(rf"\n(?=[ \t]{{0,{self.indent}}}[{{\]])")
        if not (in_array or _PRETTY_START.match(self.text, self.at)):
            next_record = re.compile(r"\n")
        depth = 0
        while True:
            found = next_record.search(self.text, self.at)
            end = found.end() if found else len(self.text)
            for token in _BRACKET_OR_STRING.finditer(self.text, self.at, end if in_array else 0):
                if token[0] == "{" and depth == 0 and token.start() > self.at:
                    return self.move_to(token.start())
                depth += (token[0] == "{") - (token[0] == "}")
                if token[0] == "}" and depth <= 0:
                    return self.move_to(token.end())
            if found or self.drained:
                return self.move_to(end)
            # The last line break stays in view, in case the next read opens a record after it.
            last_break = self.text.rfind("\n", max(self.at + 1, end - MAX_INDENT - 1))
            self.move_to(last_break if last_break > 0 else end)

    def leave_array(self, braces: int) -> None:
        """Move past the array's closing bracket, and past the ends of the objects around it."""
        end = self.at + 1
        tokens = _BRACKET_OR_STRING.finditer(self.text, end)
        while braces and (token := next(tokens, None)):
            braces += (token[0] == "{") - (token[0] == "}")
            end = token.end()
        self.move_to(end)


def read_records(source: TextIO) -> Iterator[Record]:
    """Yield each record with its first line, or in a one-line array with its position."""
    line = 0
    try:
        for record in _records(_Cursor(source)):
            line = record.line
            yield record
    except UnicodeError:
        yield Record(line + 1, not_text())


def _records(cursor: _Cursor) -> Iterator[Record]:
    arrays: list[int] = []  # for each open array, the objects that end with it
    line = 0
    while first := cursor.skip_filler():
        is_array = first == "[" and (
            not (line or arrays) or _ARRAY_OF_OBJECTS.match(cursor.text, cursor.at)
        )
        envelope = _ENVELOPE.match(cursor.text, cursor.at)
        if (is_array or envelope) and len(arrays) < MAX_DEPTH:
            opening = envelope[0] if envelope else first
            arrays.append(opening.count("{"))
            cursor.move_to(cursor.at + len(opening))
        elif first == "]" and arrays:
            cursor.leave_array(arrays.pop())
        else:
            line = max(cursor.line, line + 1) if arrays else cursor.line
            try:
                value = cursor.read_value(bool(arrays))
            except Refusal as refusal:
                value = refusal
                cursor.skip_broken(bool(arrays))
            yield Record(line, value)
    if arrays:
        yield Record(max(cursor.line, line + 1), _not_json("no end of the array was found"))
