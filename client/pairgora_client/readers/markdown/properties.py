"""What a note's front matter says: its title, tags and credit, and whether it is private."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from pairgora_client.readers.markdown.dialects import cleaned
from pairgora_client.readers.markdown.links import with_inline_links
from pairgora_common.text import one_line

# These place a page on its site, or change whenever it is saved. They say nothing to a reader.
_LAYOUT = re.compile(
    r"layout|template|permalink|slug|id|uid|path|weight|order|parent|grand_parent|has_\w+|nav\w*"
    r"|menus?|sidebar\w*|hide\w*|toc\w*|book\w+|geekdoc\w+|pagination\w*|redirect\w*|css\w*|mobile"
    r"|image|cover|icon|linktitle|type|visibility|\w*date|created\w*|updated\w*|modified|last_?\w+"
    r"|comments|sort_by|extra|custom_edit_url|displayed_sidebar|math|search\w*|lang(uage)?"
    r"|orphan|nosearch|draft|private|unlisted|published|publish"
)
_TAG_KEYS = ("tags", "tag", "categories", "category", "keywords")

_PRIVATE = "draft|private|internal|confidential|hidden|secret|sensitive|restricted|unlisted"
_NO = r"(?:false|no|off|n|0|never)\b"
# A note is private if the name and the value of any of its keys match one of these.
_PRIVACY_MARKS = [
    (re.compile(key), re.compile(value))
    for key, value in (
        (rf"(?:is[_ -]?)?(?:{_PRIVATE})", rf"(?!{_NO})"),
        (r"(?:is[_ -]?|dg-)?(?:publish(?:ed)?|public|shared?)", rf"{_NO}|(?:{_PRIVATE})\b"),
        (r"visibility", r"(?!(?:public|visible|everyone|all|true)\b)"),
        (
            r"status|state|access|audience|privacy|classification|sensitivity|confidentiality",
            rf"(?:strictly |highly |company )?(?:{_PRIVATE}|unpublished)\b",
        ),
        ("|".join(_TAG_KEYS), r"(?s:.*[\s,#\[\"'])?(?:private|confidential)(?:$|[,/\]\"'\n])"),
    )
]
_PRIVATE_TAGS = ("private", "confidential", "draft")


@dataclass
class Properties:
    title: str = ""
    description: str = ""
    status: str = ""
    author: str = ""
    licence: str = ""
    tags: list[str] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)
    others: str = ""  # as a Markdown list


def is_marked_private(blocks: Iterable[dict[str, Any]], tags: Iterable[str]) -> bool:
    """Tell whether a note is private or a draft. One mark in any block is enough."""
    if any(tag.lower().partition("/")[0] in _PRIVATE_TAGS for tag in tags):
        return True
    return any(
        key.fullmatch(name) and value.match(re.sub(r"^\W+", "", text.lower()))
        for block in blocks
        for name, text in _all_values(block)
        for key, value in _PRIVACY_MARKS
    )


def _all_values(keys: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield each key with each of its values, also those in a table such as Hugo's `params`."""
    for name, value in keys.items():
        if isinstance(value, dict):
            yield from _all_values(value)
        else:
            yield from ((name.lower(), text) for text in _texts(value))


def properties_of(blocks: Iterable[dict[str, Any]]) -> Properties:
    """Read the keys of all blocks. A later block's value replaces an earlier one's."""
    found = {key: value for block in blocks for key, value in block.items()}

    def take(*keys: str) -> list[str]:
        return [text for key in keys for text in _texts(found.pop(key, None))]

    tags: list[str] = []
    if isinstance(taxonomies := found.pop("taxonomies", None), dict):  # Zola's
        tags += [tag for values in taxonomies.values() for tag in _texts(values)]
    for key in _TAG_KEYS:
        if isinstance(value := found.get(key), str):
            found[key] = re.split("," if "," in value or key != "tags" else r"\s", value)
        tags += [tag.strip(" #[]\"'") for tag in take(key)]
    if isinstance(description := found.get("description"), str):
        found["description"] = with_inline_links(description)
    properties = Properties(
        title=" ".join(take("title")),
        description=" ".join(dict.fromkeys(take("description", "summary", "excerpt"))),
        status=" ".join(_texts(found.get("status"))),
        author=", ".join(take("author", "authors")),
        licence=", ".join(take("license", "licence")),
        tags=tags,
        # Hugo's and Zola's aliases are earlier addresses.
        aliases=[name for name in take("aliases", "alias") if not name.startswith("/")],
    )
    others = {key: _texts(value) for key, value in found.items() if not _LAYOUT.fullmatch(key)}
    lines = (f"- {key}: {', '.join(texts)}" for key, texts in others.items() if texts)
    properties.others = cleaned("\n".join(lines)).text  # Obsidian's properties hold links
    return properties


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict):
        named = _texts(value.get("name") or value.get("label"))
        return named or [f"{key}: {text}" for key, inner in value.items() for text in _texts(inner)]
    if isinstance(value, list):
        return [text for inner in value for text in _texts(inner)]
    text = one_line(str(value))
    return [] if value is None or text in ("", "null", "~") else [text]
