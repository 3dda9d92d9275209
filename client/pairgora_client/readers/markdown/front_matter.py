"""A note's properties, from YAML, TOML or JSON front matter."""

import re
import tomllib
from dataclasses import dataclass, field
from typing import Any

import yaml
from frontmatter import detect_format
from frontmatter.default_handlers import BaseHandler, JSONHandler, YAMLHandler

from pairgora_client.readers.markdown.dialects import cleaned
from pairgora_client.readers.markdown.outline import with_inline_links
from pairgora_common.text import one_line

MAX_FRONT_MATTER = 20_000
_MAX_BLOCKS = 3  # sync tools put theirs above the author's
_KEY = re.compile(r"^[\"']?(\w[\w .-]{0,60}?)[\"']?[ \t]*(?::(?=\s|$)|=)(.*)", re.DOTALL)
# These place a page on its site, or change whenever it is saved. They say nothing to a reader.
_LAYOUT = re.compile(
    r"layout|template|permalink|slug|id|uid|path|weight|order|parent|grand_parent|has_\w+|nav\w*"
    r"|menus?|sidebar\w*|hide\w*|toc\w*|book\w+|geekdoc\w+|pagination\w*|redirect\w*|css\w*|mobile"
    r"|image|cover|icon|linktitle|type|visibility|\w*date|created\w*|updated\w*|modified|last_?\w+"
    r"|comments|sort_by|extra|custom_edit_url|displayed_sidebar|math|search\w*|lang(uage)?"
)


class _PlainLoader(yaml.BaseLoader):
    """Makes only text, lists and dicts. Without aliases, a small block cannot grow huge."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise yaml.YAMLError
        return super().compose_node(parent, index)


class _Yaml(YAMLHandler):
    FM_BOUNDARY = re.compile(r"^(?:-{3,}|\.{3})[ \t]*$", re.MULTILINE)

    def load(self, fm: str, **_: object) -> Any:
        return yaml.load(fm, _PlainLoader) or {}


class _Toml(BaseHandler):
    FM_BOUNDARY = re.compile(r"^\+{3,}[ \t]*$", re.MULTILINE)

    def load(self, fm: str) -> dict[str, Any]:
        return tomllib.loads(fm)


_YAML = _Yaml()
_HANDLERS = (_YAML, _Toml(), JSONHandler())
_UNREADABLE = (yaml.YAMLError, ValueError, RecursionError)


@dataclass
class Properties:
    title: str = ""
    description: str = ""
    status: str = ""
    author: str = ""
    licence: str = ""
    draft: bool = False
    tags: list[str] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)
    others: str = ""  # as a Markdown list
    warnings: list[str] = field(default_factory=list)


def split_front_matter(text: str) -> tuple[Properties, str]:
    """Text between two rules that is no list of keys stays part of the note."""
    found: dict[str, Any] = {}
    warnings = []
    for _ in range(_MAX_BLOCKS):
        start = re.sub(r"\A\s*\n", "", text)
        handler = detect_format(start, _HANDLERS)
        try:
            block, rest = handler.split(start) if handler else ("", "")
        except ValueError:  # it never ends
            break
        if handler is None or len(block) > MAX_FRONT_MATTER:
            break
        try:
            loaded: object = handler.load(block)
        except _UNREADABLE:
            if loaded := _line_by_line(block) or None:
                warnings.append("Its front matter is not valid, and was read line by line.")
        if not isinstance(loaded, dict) or (not loaded and block.strip()[:2] == "# " and found):
            break
        found |= {str(key).lower(): value for key, value in loaded.items()}
        text = rest
    properties = _properties(found, warnings)
    properties.others = cleaned(properties.others).text  # Obsidian's properties hold links
    return properties, text


def _line_by_line(block: str) -> dict[str, Any]:
    """Each key with what can be read of its value, as in `title: Postgres: too many clients`."""
    entries = re.split(r"\n(?=[^\s-])", block.strip())
    if not _KEY.match(entries[0]):
        return {}
    found: dict[str, Any] = {}
    for entry in entries:
        if keyed := _KEY.match(entry):
            try:
                value = _YAML.load(f"value: {keyed[2].expandtabs(2)}")["value"]
            except _UNREADABLE:
                value = keyed[2].strip().strip("\"'")
            found[keyed[1]] = value
        elif not entry.startswith(("#", "[")):
            found["also"] = f"{found.get('also', '')} {entry}"
    return found


def _properties(found: dict[str, Any], warnings: list[str]) -> Properties:
    def take(*keys: str) -> list[str]:
        return [text for key in keys for text in _texts(found.pop(key, None))]

    def is_set(to: tuple[str, ...], *keys: str) -> bool:
        return any(value.lower() in to for value in take(*keys))

    tags: list[str] = []
    if isinstance(taxonomies := found.pop("taxonomies", None), dict):  # Zola's
        tags += [tag for values in taxonomies.values() for tag in _texts(values)]
    for key in ("tags", "tag", "categories", "category", "keywords"):
        if isinstance(value := found.get(key), str):
            found[key] = re.split("," if "," in value or key != "tags" else r"\s", value)
        tags += [tag.strip(" #[]\"'") for tag in take(key)]
    hidden = [is_set(("true", "yes"), "draft", "private", "unlisted")]
    hidden.append(is_set(("false", "no"), "published", "publish"))
    status = " ".join(_texts(found.get("status")))
    if isinstance(description := found.get("description"), str):
        found["description"] = with_inline_links(description)
    properties = Properties(
        title=" ".join(take("title")),
        description=" ".join(dict.fromkeys(take("description", "summary", "excerpt"))),
        status=status,
        author=", ".join(take("author", "authors")),
        licence=", ".join(take("license", "licence")),
        draft=any(hidden) or status.lower() == "draft",
        tags=tags,
        # Hugo's and Zola's aliases are earlier addresses.
        aliases=[name for name in take("aliases", "alias") if not name.startswith("/")],
        warnings=warnings,
    )
    others = {key: _texts(value) for key, value in found.items() if not _LAYOUT.fullmatch(key)}
    lines = (f"- {key}: {', '.join(texts)}" for key, texts in others.items() if texts)
    properties.others = "\n".join(lines)
    return properties


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict):
        named = _texts(value.get("name") or value.get("label"))
        return named or [f"{key}: {text}" for key, inner in value.items() for text in _texts(inner)]
    if isinstance(value, list):
        return [text for inner in value for text in _texts(inner)]
    text = one_line(str(value))
    return [] if value is None or text in ("", "null", "~") else [text]
