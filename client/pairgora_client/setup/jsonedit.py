"""Changing one value in a JSON file, while every other byte stays as the user wrote it."""

import json
import re
from typing import Any, NamedTuple, Union

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING}|[{{\[]\s*,)|,(?=\s*[}}\]])")
_REMARK = re.compile(r"[ \t]*//[^\r\n]*")
_BETWEEN = re.compile(r"[\s,:]*")

Key = Union[str, int]  # noqa: UP007 (the hook runs this on Python 3.9)


class _Member(NamedTuple):
    start: int
    value_start: int
    end: int
    value: Any


def parse(text: str, comments: bool) -> Any:
    """Parse JSON, and with `comments` also the comments and trailing commas that editors accept."""
    return json.loads(_blanked(_TRAILING_COMMA, _blanked(_COMMENT, text)) if comments else text)


def put(text: str, path: list[Key], value: Any) -> str:
    """The text with `value` at `path`. None deletes, and the index past the last appends."""
    return with_line_ends_of(text, _put(text, path, value))


def with_line_ends_of(original: str, text: str) -> str:
    is_crlf = original.count("\r\n") == original.count("\n") > 0
    return re.sub(r"\r?\n", "\r\n", text) if is_crlf else text


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Replace each match, but for its first group, with spaces, so that all positions stay."""
    return pattern.sub(lambda found: found[1] or re.sub(r".", " ", found[0]), text)


def _members(bare: str, opening: int) -> tuple[dict[Key, _Member], int]:
    """The members of the object or array that opens there, and where it closes."""

    def skip(position: int) -> int:
        return position + len(next(_BETWEEN.finditer(bare, position))[0])

    decode = json.JSONDecoder().raw_decode
    members: dict[Key, _Member] = {}
    start = skip(opening + 1)
    while bare[start] not in "}]":
        key, key_end = decode(bare, start) if bare[opening] == "{" else (len(members), start)
        value, end = decode(bare, skip(key_end))
        members[key] = _Member(start, skip(key_end), end, value)
        start = skip(end)
    return members, start


def _put(text: str, path: list[Key], value: Any) -> str:
    uncommented = _blanked(_COMMENT, text)
    bare = _blanked(_TRAILING_COMMA, uncommented)
    indented = re.search(r'^([ \t]+)"', bare, re.MULTILINE)
    unit = indented[1] if indented else "  "
    opening = bare.index("{")
    for depth, key in enumerate(path, 1):
        members, closing = _members(bare, opening)
        if key not in members or depth == len(path):
            break
        opening = members[key].value_start
    member = members.get(key)
    if member and isinstance(member.value, dict) and isinstance(value, dict):
        # Key by key, so that comments inside the entry stay too.
        for inner in dict.fromkeys([*member.value, *value]):
            if member.value.get(inner) != value.get(inner):
                text = _put(text, [*path, inner], value.get(inner))
        return text
    if member and value is None:
        return _cut(text, uncommented, member)
    for outer in reversed(path[depth:]):
        value = [value] if isinstance(outer, int) else {outer: value}
    line = "\n" + unit * depth
    written = json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", line)
    if member:
        return text[: member.value_start] + written + text[member.end :]
    if members and isinstance(key, int):  # last, since a client may know the others by place
        end = members[key - 1].end
        return f"{text[:end]},{line}{written}{text[end:]}"
    # A new member goes first, where it needs no comma after the user's last one.
    added = line + written if isinstance(key, int) else f"{line}{json.dumps(key)}: {written}"
    if members or text[opening + 1 : closing].strip():
        remark = _REMARK.match(text, opening + 1)
        at = remark.end() if remark else opening + 1
        return text[:at] + added + ("," if members else "") + text[at:]
    return text[: opening + 1] + added + line.removesuffix(unit) + text[closing:]


def _cut(text: str, uncommented: str, member: _Member) -> str:
    before, after = text[: member.start], text[member.end :]
    following = uncommented[member.end :].lstrip()
    preceding = uncommented[: member.start].rstrip()
    follows_comment = len(before.rstrip()) > len(preceding)
    if following.startswith(","):
        comma = len(after) - len(following)
        after = after[:comma] + after[comma + 1 :]
    elif preceding.endswith(","):
        before = before[: len(preceding) - 1] + before[len(preceding) :]
    if preceding.endswith(("{", "[")) and not follows_comment and after.lstrip()[:1] in "}]":
        return before.rstrip() + after.lstrip()
    # The line break before the member may end a comment, so it goes only if another follows.
    return (before if follows_comment and after[:1] not in "\r\n" else before.rstrip()) + after
