"""What a note's front matter says: its title, its tags and its credit."""

import re
from collections.abc import Iterable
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
TAG_KEYS = ("tags", "tag", "categories", "category", "keywords")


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


def properties_of(blocks: Iterable[dict[str, Any]]) -> Properties:
    """Read the keys of all blocks. A later block's value replaces an earlier one's."""
    found = {key: value for block in blocks for key, value in block.items()}

    def take(*keys: str) -> list[str]:
        return [text for key in keys for text in texts_of(found.pop(key, None))]

    tags: list[str] = []
    if isinstance(taxonomies := found.pop("taxonomies", None), dict):  # Zola's
        tags += [tag for values in taxonomies.values() for tag in texts_of(values)]
    for key in TAG_KEYS:
        if isinstance(value := found.get(key), str):
            found[key] = re.split("," if "," in value or key != "tags" else r"\s", value)
        tags += [tag.strip(" #[]\"'") for tag in take(key)]
    if isinstance(description := found.get("description"), str):
        found["description"] = with_inline_links(description)
    properties = Properties(
        title=" ".join(take("title")),
        description=" ".join(dict.fromkeys(take("description", "summary", "excerpt"))),
        status=" ".join(texts_of(found.get("status"))),
        author=", ".join(take("author", "authors")),
        licence=", ".join(take("license", "licence")),
        tags=tags,
        # Hugo's and Zola's aliases are earlier addresses.
        aliases=[name for name in take("aliases", "alias") if not name.startswith("/")],
    )
    others = {key: texts_of(value) for key, value in found.items() if not _LAYOUT.fullmatch(key)}
    lines = (f"- {key}: {', '.join(texts)}" for key, texts in others.items() if texts)
    properties.others = cleaned("\n".join(lines)).text  # Obsidian's properties hold links
    return properties


def texts_of(value: Any) -> list[str]:
    """Flatten a value of front matter into its texts that are not empty."""
    if isinstance(value, dict):
        named = texts_of(value.get("name") or value.get("label"))
        return named or [
            f"{key}: {text}" for key, inner in value.items() for text in texts_of(inner)
        ]
    if isinstance(value, list):
        return [text for inner in value for text in texts_of(inner)]
    text = one_line(str(value))
    return [] if value is None or text in ("", "null", "~") else [text]
