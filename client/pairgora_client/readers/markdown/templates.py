"""Recognising a blank template, which holds the shape of a note and no knowledge."""

import re
from pathlib import PurePosixPath

from pairgora_client.readers.markdown.blocks import CODE, tokens_of
from pairgora_client.readers.markdown.dialects import EMBEDDED

_NAME = re.compile(r"(?:^|[ _./-])templates?(?:/|$)", re.IGNORECASE)
# As Obsidian, Templater, Hugo and the templates of decision records write them.
_VARIABLE = re.compile(r"\{\{[^{}\n]{0,100}\}\}|<%[^\n]{0,200}?%>")
_SLOT = re.compile(r"\{[^{}\n]{3,200}\}|\[[^\[\]\n]{3,200}\](?![(\[:])|<[^<>\n]{3,200}>")
_TITLE_SLOT = re.compile(r"\b(?:TITLE|NUMBER|N{3,}|X{3,}|YYYY)\b|^\W*(?:Short )?[Tt]itle\b")
_SHAPE = re.compile(
    rf"^[ \t]*(?:#{{1,6}} .*|\*\*[^*\n]*\*\*:?[ \t]*$|(?:[-*+] )?[\w ]{{1,30}}:[ \t]*$|\d+[.)])"
    rf"|\*{EMBEDDED} [^*\n]*\*|\[[ x]\]|\b(?:TODO|TBD)\b|^(?:```|~~~)\w*$|^\|.*\n\|[ :|-]+$",
    re.MULTILINE,
)


def has_own_text(body: str) -> bool:
    """Tell whether anything stands beside headings, labels, empty lists and embedded files."""
    text = _VARIABLE.sub("", body)
    if re.search(r"[^\W_]", _SHAPE.sub("", text)):
        return True
    return any(token.type in CODE and token.content.strip() for token in tokens_of(text))


def is_template(path: PurePosixPath, title: str, body: str, front_matter: str) -> bool:
    is_named_so = bool(_NAME.search(str(path.with_suffix(""))))
    if not has_own_text(_SLOT.sub("", body) if is_named_so else body):
        return is_named_so or bool(_VARIABLE.search(front_matter + body))
    # One that explains each of its sections still has no title.
    has_no_title = _VARIABLE.search(title) or _SLOT.search(title) or _TITLE_SLOT.search(title)
    return is_named_so and bool(has_no_title)
