"""Writing reference links with their addresses, as a Card's fields are shown apart."""

import re
from typing import Any

from markdown_it.common.utils import normalizeReference

from pairgora_client.readers.markdown.blocks import outside_code, tokens_of

_DEFINITION = re.compile(r"""^ {0,3}\[([^\[\]\n]{1,200})\]: +\S+(?: +["'(].*)? *$\n?""", re.M)
_REFERENCE = re.compile(r"\[([^\[\]]{1,200})\](?:\[([^\[\]]{0,200})\]|(?![(:]))")


def with_inline_links(text: str) -> str:
    """Turn [words][label] into [words](address), and drop the definitions that were used."""
    if "]:" not in text:
        return text
    found: dict[str, Any] = {}
    tokens_of(text, found)
    definitions, used = found.get("references", {}), set()

    def inline(link: re.Match[str]) -> str:
        label = normalizeReference(link[2] or link[1])
        if label not in definitions or label.startswith("^"):  # that is a footnote
            return link[0]
        used.add(label)
        return f"[{link[1]}]({definitions[label]['href']})"

    def unless_used(line: re.Match[str]) -> str:
        return "" if normalizeReference(line[1]) in used else line[0]

    return outside_code(_DEFINITION, unless_used, outside_code(_REFERENCE, inline, text))
