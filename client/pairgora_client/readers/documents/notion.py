"""Notion's export: ids in its names, a database row's properties, and zips inside the zip."""

import re

_ID = re.compile(r" [0-9a-f]{32}$")
_PART = re.compile(r"-Part-\d+\.zip$", re.IGNORECASE)
_HEAD = re.compile(r"\A\s*(# .*\n)\n((?:[^\n:`#>*|\[-][^\n:`]{0,50}: .*(?:\n|\Z))+)(?=\n|\Z)")
_PAGE_ADDRESS = re.compile(r" \((?:[^\s()]*%20|https://www\.notion\.so/)\S*?[0-9a-f]{32}[^\s()]*\)")
_CALLOUT_TAG = re.compile(r"^[ \t]*</?aside>[ \t]*$\n?", re.MULTILINE)


def is_page(stem: str) -> bool:
    return bool(_ID.search(stem))


def is_part(name: str) -> bool:
    """Tell whether a zip is one of those that an export is divided into."""
    return bool(_PART.search(name))


def without_id(stem: str) -> str:
    return _ID.sub("", stem)


def split_properties(text: str) -> tuple[str, dict[str, str]]:
    """Separate a page from the `Name: value` lines below its title."""
    text = _CALLOUT_TAG.sub("", text)
    head = _HEAD.match(text)
    if head is None:
        return text, {}
    pairs = [line.split(": ", 1) for line in head[2].strip("\n").split("\n")]
    if pairs[0][0].lower() in ("error", "fatal", "note", "problem") and len(pairs) == 1:
        return text, {}  # a page that is no row may start with such a line
    properties = {name.lower(): _PAGE_ADDRESS.sub("", value) for name, value in pairs}
    if "tags" in properties:
        properties["tags"] += ","  # a single tag may have several words
    return head[1] + text[head.end() :], properties
