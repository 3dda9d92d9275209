"""The words of a text that can stand on a Card's front."""

import re

from markdown_it.token import Token

from pairgora_client.readers.markdown.blocks import tokens_of
from pairgora_client.readers.markdown.dialects import EMBEDDED
from pairgora_common.text import one_line, shorten

MAX_LEAD = 400
_LOOKED_AT = 6_000  # characters at the start of a text

_IMAGE = re.compile(r"\[?!\[[^\[\]]*\](?:\([^()]*\)|\[[^\[\]]*\])(?:\]\([^()]*\))?|<img\b[^<>]*>")
_LINK = re.compile(r"(`[^`]*`)|(?<!\w)\[([^\[\]]+)\](?:\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])")
_EMBED = re.compile(rf"\*{EMBEDDED} [^*]*\*")
_TAGS_AT_END = re.compile(r"(?:(?<!\S)#[^\W\d][\w/-]*\s*){1,20}$")
_MENTION = re.compile(r"^@[\w-]+[,:]?(?: |$)")
_NO_PROSE = re.compile(
    r"\W*(?:date|status|authors?|deciders|owner|tags|severity|last updated"
    r"|technical story|system|os|version|extends|stability)\W*:.*|\{[\w.|]+\}"
    r"|\*\*[^*]+(?<![.!])\*\*|<[^<>]*>|\{[{%].*\}|<?https?://\S+|\W*|todo|tbd|n/a|_no response_"
    r"|(?:hi|hello|hey)\b.{0,15}",
    re.IGNORECASE,
)
_SENTENCES = re.compile(r".*[.!?。！？](?=\s)")


def sentence(text: str) -> str:
    text = one_line(text).rstrip(",;")
    return text if text.endswith(tuple(".!?。！？…")) else f"{text}."


def plain(text: str) -> str:
    """Return a text as one line, with each link's words in its place, and no images."""
    text = _IMAGE.sub("", _EMBED.sub("", one_line(text)[:_LOOKED_AT]))
    return one_line(_LINK.sub(lambda found: found[1] or found[2], text))


def lead_of(text: str, length: int = MAX_LEAD) -> str:
    """Return the first paragraph of prose, or else a list's first entry, in whole sentences."""
    tokens = tokens_of(text[:_LOOKED_AT])
    for index, token in enumerate(tokens):
        if token.type != "paragraph_open" or (
            index and tokens[index - 1].type == "blockquote_open"
        ):
            continue
        lines = tokens[index + 1].content.split("\n")
        words = plain(" ".join(line for line in lines if not _NO_PROSE.fullmatch(line.strip())))
        words = _MENTION.sub("", _TAGS_AT_END.sub("", words)).strip()
        if _NO_PROSE.fullmatch(words) or words.startswith(("[ ]", "[x]", "[X]")):
            continue
        after = tokens[index + 3 : index + 7]
        if after and after[0].type == "fence" and words[-1].isalpha():
            words += ":"
        if words.endswith((":", " because")):
            words += _announced(after)
        return _whole_sentences(words, length)
    return ""


def _announced(after: list[Token]) -> str:
    """Return what a paragraph leads up to: a short command, or the start of a list."""
    if after and after[0].type == "fence":
        command = after[0].content.strip()
        return (
            f" `{command}`" if 0 < len(command) <= 100 and not re.search("[\n`]", command) else ""
        )
    if len(after) == 4 and after[0].type.endswith("list_open"):
        return f" {plain(after[3].content).rstrip('.:,;')}…"
    return ""


def _whole_sentences(words: str, length: int) -> str:
    if len(words) <= length and not words.endswith(":"):
        return words
    whole = _SENTENCES.match(words[: length + 1])
    cut = whole[0] if whole else shorten(words, length)
    if cut.count("`") % 2:
        cut = cut.rpartition("`")[0].rstrip() + "…"
    return cut[:-1] + "…" if cut.endswith(":") else cut
