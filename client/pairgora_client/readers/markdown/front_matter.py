"""Parsing the YAML, TOML or JSON at the top of a note."""

import re
import tomllib
from dataclasses import dataclass, field
from typing import Any

import yaml
from frontmatter import detect_format
from frontmatter.default_handlers import BaseHandler, JSONHandler, YAMLHandler

from pairgora_common.errors import Refusal
from pairgora_common.jsondata import MAX_DEPTH, clean_json
from pairgora_common.plain_yaml import load_plain

MAX_PARSED = 20_000  # characters of a block; a longer one is read line by line
_MAX_BLOCKS = 3  # sync tools put theirs above the author's
_MAX_PARSED_VALUES = 100  # of a block that is read line by line
_KEY = re.compile(r"^[\"']?(\w[\w .-]{0,60}?)[\"']?[ \t]*(?::{1,2}(?=\s|$)|=)(.*)", re.DOTALL)
# The TOML parser takes quadratic time and memory over the parts of one key.
_DEEP_TOML_KEY = re.compile(
    r"(?:^|[{,])[ \t\[]*+"
    rf"""(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){{{MAX_DEPTH}}}""",
    re.MULTILINE,
)
# What may stand above front matter: blank lines, and comments such as a licence's header.
_PREAMBLE = re.compile(
    r"(?:\s*\n|[ \t]*(?>(?s:<!--.*?-->|\{?/\*.*?\*/\}?|%%.*?%%|\{#.*?#\}"
    r"|\{%-? *comment.*?endcomment *-?%\})|(?:\[//\]:|\[comment\]:|//).*"
    r"|(?:#[^\n\w]*\n)*+#.*(?i:copyright|licen[cs]e|spdx).*(?:\n#.*)*))*+"
)


class _Yaml(YAMLHandler):
    FM_BOUNDARY = re.compile(r"^(?:-{3,}|\.{3})[ \t]*$", re.MULTILINE)

    def load(self, fm: str, **_: object) -> Any:
        return load_plain(fm) or {}


class _Toml(BaseHandler):
    FM_BOUNDARY = re.compile(r"^\+{3,}[ \t]*$", re.MULTILINE)

    def load(self, fm: str) -> dict[str, Any]:
        if _DEEP_TOML_KEY.search(fm):
            raise ValueError
        return tomllib.loads(fm)


_YAML = _Yaml()
_HANDLERS = (_YAML, _Toml(), JSONHandler())
_UNREADABLE = (yaml.YAMLError, ValueError, RecursionError, Refusal)


@dataclass
class FrontMatter:
    body: str  # the note without it
    blocks: list[dict[str, Any]] = field(default_factory=list)
    # The keys of lines that stay in the body, such as front matter that never ends.
    stray_keys: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def split_front_matter(text: str) -> FrontMatter:
    """Separate a note from its front matter. A block with no keys stays in the note."""
    found = FrontMatter(text)
    for _ in range(_MAX_BLOCKS):
        preamble = _PREAMBLE.match(found.body)
        start = found.body[preamble.end() if preamble else 0 :]
        handler = detect_format(start, _HANDLERS)
        try:
            block, rest = handler.split(start) if handler else ("", "")
        except ValueError:  # it never ends
            handler = None
        keys = _load(handler, block, found.warnings) if handler else None
        if keys is None or (not keys and block.strip()[:2] == "# " and found.blocks):
            head = start.lstrip("-+{ \n").partition("\n\n")[0]
            found.stray_keys = _line_by_line(head)
            break
        found.blocks.append({str(key).lower(): value for key, value in keys.items()})
        found.body = rest
    return found


def _load(handler: BaseHandler, block: str, warnings: list[str]) -> dict[str, Any] | None:
    problem = "is very long"
    if len(block) <= MAX_PARSED:
        try:
            loaded = clean_json(handler.load(block))
        except _UNREADABLE:
            problem = "is not valid"
        else:
            return loaded if isinstance(loaded, dict) else None
    if keys := _line_by_line(block):
        warnings.append(f"Its front matter {problem}, and was read line by line.")
    return keys or None


def _line_by_line(block: str) -> dict[str, Any]:
    """Read each key with what can be read of its value, as in `title: Postgres: no clients`."""
    if block.lstrip().startswith("{"):
        block = re.sub(r"(?m)^[ \t{]+|,[ \t]*$", "", block)
    entries = re.split(r"\n(?=[^\s-])", block.strip())
    if not _KEY.match(next((entry for entry in entries if not entry.startswith(("#", "["))), "")):
        return {}
    found: dict[str, Any] = {}
    others = []
    for entry in entries:
        if keyed := _KEY.match(entry):
            found[keyed[1].lower()] = _value_of(keyed[2], parse=len(found) < _MAX_PARSED_VALUES)
        elif not entry.startswith(("#", "[")):
            others.append(entry)
    return found | ({"also": " ".join(others)} if others else {})


def _value_of(text: str, *, parse: bool) -> Any:
    if parse and len(text) <= MAX_PARSED // 10:
        try:
            return clean_json(_YAML.load(f"value: {text.expandtabs(2)}")["value"])
        except _UNREADABLE:
            pass
    return text.strip().strip("\"'")
