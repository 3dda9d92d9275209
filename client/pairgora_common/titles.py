"""Markdown as one line, for titles and excerpts. Of its marks only those of `code` stay."""

import re
from collections.abc import Iterator
from functools import lru_cache

from pairgora_common import markdown_syntax
from pairgora_common.text import one_line, shorten

MAX_TITLE = 140
_SOURCE_PER_CHARACTER = 4  # how far to read for a line of some length: addresses take up room

_SENTENCE_END = re.compile(r"(?<![\s.$])[.!?][*\"”)]*+(?=\s)|[。！？]")
_NO_END = re.compile(
    r"\b(?:(?i:approx|appr|vs|cf|ca|resp|incl|excl|esp|fig|vol|dept|et al|bzw|ggf|evtl|vgl)"
    r"|Mrs?|Ms|Dr|Prof|St|Inc|Ltd|Corp|Nr|(?:[^\W\d]\. ?)+[^\W\d])\.$"
    r"|(?:^|[:;,] |[Ss]tep )\d{1,2}\.$"
    r"|(?:^|\bby )[A-Z]\.$"  # an initial
    r"|\b(?:ERR|WARN)!$"  # npm's prefix of a line
)
# These end a sentence only before a capital.
_MAYBE_END = re.compile(r"\b(?i:etc|no|min|max|sec|ver|rev|avg|\d{1,2})\.$")
_INNER_STOP = re.compile(r"[.!?。！？](?![*\"”)]*$)")
_UNBROKEN = (
    ("`", markdown_syntax.CODE_SPAN),
    ("](", markdown_syntax.LINK),
    ("**", markdown_syntax.EMPHASIS["strong",]),
    ("*", markdown_syntax.EMPHASIS["em",]),
    ('"', re.compile(r'"[^"\n]*+"')),
    ("“", re.compile(r"“[^“”\n]*+”")),
    ("(", re.compile(r"\([^()\n]*+\)")),
)
_LAST_WORD = re.compile(r"[,.;:]? \S{0,20}…$")
_RULE = re.compile(r"[-*_= ]{3,}$")


@lru_cache(maxsize=512)  # every reply and list asks, mostly of the same Cards
def title_of(front: str) -> str:
    """Return a text's first sentence, as a title."""
    return _shortened(_plain(_first_sentence(front)[0]), MAX_TITLE)


def after_title(front: str) -> str:
    """The text less its first sentence, if the title shows all of that just as it was written."""
    sentence, rest = _first_sentence(front)
    is_whole = len(sentence) <= MAX_TITLE and not re.search(r"://|  |\t|~~", sentence)
    return rest if is_whole else front


def excerpt_of(text: str, length: int) -> str:
    """The start of a text, cut between words where it can be."""
    start = text[: length * _SOURCE_PER_CHARACTER]
    line = _plain("\n".join(_text_lines(start))) + ("" if start == text else "…")
    return _shortened(line, length, between_words=True)


def code_spans(line: str) -> list[re.Match[str]]:
    return list(filter(markdown_syntax.is_markup, markdown_syntax.CODE_SPAN.finditer(line)))


def without_code_marks(line: str) -> str:
    """Drop a title's backticks, for places that show plain text, such as a browser's tab."""
    return markdown_syntax.CODE_SPAN.sub(
        lambda span: markdown_syntax.code_of(span) if markdown_syntax.is_markup(span) else span[0],
        line,
    )


def _first_sentence(front: str) -> tuple[str, str]:
    """The sentence, and the rest: all of the text, if that starts with a list, code or the like."""
    text = markdown_syntax.with_fences_apart(front).lstrip("\n")
    lines = text[: MAX_TITLE * _SOURCE_PER_CHARACTER].split("\n")
    first = lines[0]
    if (heading := markdown_syntax.HEADING.match(first)) and not _is_pasted(lines):
        return first[heading.end() :], text[len(first) :].lstrip("\n")
    if markdown_syntax.is_underlined(first, "".join(lines[1:2])) and not _starts_block(lines):
        return first, "\n".join(text.split("\n")[2:]).lstrip("\n")
    if _starts_block(lines) and not _is_numbered_title(lines):
        line = next(_text_lines("\n".join(lines)), first)
        return line[: _sentence_end(line)], front
    count = next((n for n in range(1, len(lines)) if _starts_block(lines[n : n + 2])), len(lines))
    paragraph = "\n".join(lines[:count])
    end = _sentence_end(paragraph)
    rest = text[end:].lstrip(" ")
    # What follows on the line must not turn into a block by coming first.
    if rest[:1] != "\n" and rest and _starts_block([rest.partition("\n")[0]]):
        return paragraph[:end], front
    return paragraph[:end], rest.lstrip("\n")


def _is_numbered_title(lines: list[str]) -> bool:
    """Say whether the text starts with a numbered title, as a decision record does."""
    item = markdown_syntax.LIST_ITEM.match(lines[0])
    goes_on = any(line[:1].isspace() or markdown_syntax.LIST_ITEM.match(line) for line in lines[1:])
    return bool(item and item["number"]) and not goes_on and "```" not in lines[0]


def _is_pasted(lines: list[str]) -> bool:
    return markdown_syntax.starts_paste(lines[0], "".join(lines[1:2]))


def _starts_block(lines: list[str]) -> bool:
    """Whether the first of these lines is anything but running text."""
    line = lines[0]
    blocks = (
        markdown_syntax.FENCE,
        markdown_syntax.HEADING,
        markdown_syntax.LIST_ITEM,
        markdown_syntax.QUOTE,
        _RULE,
    )
    return (
        not line[:4].strip(" ")
        or line[0] == "\t"
        or any(block.match(line) for block in blocks)
        or bool(markdown_syntax.TABLE_RULE.match("".join(lines[1:2])))
        or _is_pasted(lines)
        or markdown_syntax.is_command(line)
    )


def _sentence_end(text: str) -> int:
    for end in _SENTENCE_END.finditer(_without_inner_stops(text)):
        before, following = text[: end.start() + 1][-12:], text[end.end() :].lstrip()
        goes_on = _MAYBE_END.search(before) and not following[:1].isupper()
        if not (goes_on or _NO_END.search(before)):
            return end.end()
    return len(text)


def _without_inner_stops(text: str) -> str:
    """Hide the stops inside code, links, quotes and emphasis, which end no sentence."""
    for opening, pattern in _UNBROKEN:
        if opening in text:
            text = pattern.sub(lambda span: _INNER_STOP.sub("_", span[0]), text)
    return text


def _text_lines(text: str) -> Iterator[str]:
    """The lines less the marks of their blocks. Of fenced code only the first line is given."""
    lines = markdown_syntax.with_fences_apart(text).split("\n")
    fence, shown, pasted, in_table = "", 0, False, False
    for n, line in enumerate(lines):
        bare = line.lstrip(" \t>")
        if fence:
            if bare.startswith(fence):
                fence = ""
            elif bare and (shown := shown + 1) <= 2:
                yield "…" if shown == 2 else bare if "`" in bare else f"`{bare}`"
            continue
        pasted = bool(bare) and "```" not in line and (pasted or _is_pasted(lines[n : n + 2]))
        in_table = "|" in line and (
            in_table or bool(markdown_syntax.TABLE_RULE.match("".join(lines[n + 1 : n + 2])))
        )
        line = line.strip() if pasted else _without_markers(line)
        if opening := markdown_syntax.FENCE.match(line):
            fence, shown = opening["fence"], 0
        elif line and not (_RULE.match(line) or markdown_syntax.TABLE_RULE.match(line)):
            yield line.strip("| ").replace(" | ", " · ") if in_table else line


def _without_markers(line: str) -> str:
    """Drop a line's block markers, but keep a step's number, which reads well."""
    line = line.strip()
    while (
        marker := markdown_syntax.QUOTE.match(line)
        or markdown_syntax.HEADING.match(line)
        or _bullet(line)
    ):
        line = line[marker.end() :].lstrip()
    return line


def _bullet(line: str) -> re.Match[str] | None:
    item = markdown_syntax.LIST_ITEM.match(line)
    return item if item and not item["number"] else None


def _plain(text: str) -> str:
    """Replace links and emphasis with their text, and leave code as it is."""
    code: list[str] = []

    def set_aside(span: re.Match[str]) -> str:
        if not markdown_syntax.is_markup(span):
            return span[0]
        code.append(span[0])
        return f"\x02{len(code) - 1}\x03"

    text = markdown_syntax.CODE_SPAN.sub(set_aside, re.sub("[\x02\x03]", "", text))
    text = markdown_syntax.LINK.sub(r"\g<text>", text)
    for pattern in markdown_syntax.EMPHASIS.values() if "*" in text or "~~" in text else ():
        text = pattern.sub(lambda m: m["text"] if markdown_syntax.is_markup(m) else m[0], text)
    return one_line(re.sub("\x02(\\d+)\x03", lambda place: code[int(place[1])], text))


def _shortened(line: str, length: int, between_words: bool = False) -> str:
    """Shorten a line. If the cut falls inside code, close that code."""
    if len(line) <= length:
        return line
    short = shorten(line, length)
    short = _LAST_WORD.sub("…", short) if between_words else short
    for span in code_spans(line):
        if span.start() < len(short) - 1 < span.end():
            room = min(len(short), length - len(span["mark"])) - 1
            if room <= span.start("text"):
                return line[: span.start()].rstrip() + "…"
            return f"{line[: min(room, span.end('text'))]}…{span['mark']}"
    return short
