"""Which notes an import keeps private: by their names, their front matter or their tags.

A note that git ignores is private too; `readers.git` finds those.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from pairgora_client.readers.markdown.properties import TAG_KEYS, texts_of

_PRIVATE_NAME = re.compile(r"(?:^|/)_drafts/|\.(?:local|private)\.\w+$", re.IGNORECASE)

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
        ("|".join(TAG_KEYS), r"(?s:.*[\s,#\[\"'])?(?:private|confidential)(?:$|[,/\]\"'\n])"),
    )
]
_PRIVATE_TAGS = ("private", "confidential", "draft")


def has_private_name(name: str) -> bool:
    """Tell whether a note's path makes it private, as `CLAUDE.local.md` does."""
    return bool(_PRIVATE_NAME.search(name))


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
            yield from ((name.lower(), text) for text in texts_of(value))
