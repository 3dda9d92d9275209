"""Which notes an import keeps private: by their names, front matter, tags or opening lines.

A note that git ignores is private too; `readers.git` finds those.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from pairgora_client.readers.markdown.properties import TAG_KEYS, texts_of

_PRIVATE_NAME = re.compile(
    r"(?:^|/)_?(?:drafts|private|confidential)/|\.(?:local|private|draft)\.\w+$", re.IGNORECASE
)

_PRIVATE = (
    "draft|private|internal|confidential|hidden|secret|sensitive|restricted|unlisted|unpublished"
)
_YES, _NO = r"(?:true|yes|on|y|1)\b", r"(?:false|no|off|n|0|never)\b"
_LEVEL = rf"(?!not |non )(?:\w+ )?(?:{_PRIVATE})\b"  # also "strictly confidential"
# A note is private if the name and the value of any of its keys match one of these. Only a name's
# letters count, so that `internal_only` and `internalOnly` are the same.
_PRIVACY_MARKS = [
    (re.compile(key), re.compile(value))
    for key, value in (
        (rf"(?:is)?(?:{_PRIVATE})(?:only)?", rf"(?!{_NO})"),
        (r"hide|exclude|privacy|(?:donot|dont|not?|never)(?:publish|public|share)", _YES),
        (
            r"(?:is|dg)?(?:publish(?:ed)?|public|shar(?:ed?|ing|e?able)|visible|listed)",
            rf"{_NO}|none|nobody|{_LEVEL}",
        ),
        (r"visibility", r"(?!(?:public|visible|everyone|all|true)\b)"),
        (
            r"(?:data|doc|document)?(?:status|state|access|audience|privacy|classification"
            r"|sensitivity|confidentiality|security|scope)(?:level)?",
            _LEVEL,
        ),
        (
            "|".join((*TAG_KEYS, "labels?", "type")),
            r"(?s:.*[\s,;#\[\"'])?(?:private|confidential)(?:$|[,;/\]\"'\n])",
        ),
    )
]
_PRIVATE_TAGS = ("private", "confidential", "draft", "internal")

_OPENING_LINES, _OPENING_SIZE = 12, 4_000
_CODE_START = re.compile(r"```|~~~|<pre\b")
# A key with a value of a word or two, in any markup. Prose such as "Internal: the API…" is none.
_STATED = re.compile(
    rf"\W*(\w[\w ?-]{{0,30}})[*_]*:\W*((?:{_YES}|{_NO}|{_LEVEL})(?: use)?(?: only)?)\W*"
)
_BANNER = re.compile(
    r"[^\w#]*(?:(?:(?:strictly|highly|company) )?confidential|(?:for )?internal(?: use)? only"
    r"|do not (?:share|publish|distribute))(?:\W*$|\W* [-–—|] |[.:!])"
)


def has_private_name(name: str) -> bool:
    """Tell whether a note's path makes it private, as `CLAUDE.local.md` does."""
    return bool(_PRIVATE_NAME.search(name))


def is_marked_private(blocks: Iterable[dict[str, Any]], tags: Iterable[str]) -> bool:
    """Tell whether a note is private or a draft. One mark in any block is enough."""
    if any(tag.lower().partition("/")[0] in _PRIVATE_TAGS for tag in tags):
        return True
    return any(
        key.fullmatch(re.sub(r"[\W_]", "", name)) and value.match(re.sub(r"^\W+", "", text.lower()))
        for block in blocks
        for name, text in _all_values(block)
        for key, value in _PRIVACY_MARKS
    )


def opens_as_private(text: str) -> bool:
    """Tell whether a line at a note's top says "Status: private", "Confidential" or the like."""
    prose = _CODE_START.split(text[:_OPENING_SIZE].lower(), maxsplit=1)[0]
    lines = [line for line in prose.splitlines() if line[:2].strip()][:_OPENING_LINES]
    stated = [{found[1]: found[2]} for found in map(_STATED.fullmatch, lines) if found]
    return any(map(_BANNER.match, lines)) or is_marked_private(stated, [])


def _all_values(keys: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield each key with each of its values, also those in a table such as Hugo's `params`."""
    for name, value in keys.items():
        if isinstance(value, dict):
            yield from _all_values(value)
        else:
            yield from ((name.lower(), text) for text in texts_of(value))
