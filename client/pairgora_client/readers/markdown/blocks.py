"""Where a text's blocks lie, so that nothing is changed or cut inside code."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

# Blocks only. With HTML off, a fence or a heading right below a tag is still seen.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
CODE = ("fence", "code_block")
_INLINE_CODE = re.compile(r"(?<![`\\])(`{1,3})(?!`)(?:[^\n]|\n(?!\s*\n)){1,1000}?(?<!`)\1(?!`)")


def tokens_of(text: str, found: dict[str, Any] | None = None) -> list[Token]:
    """Parse a text's blocks. Its link definitions are put into `found["references"]`."""
    return _PARSER.parse(text, found)


def lines_of(token: Token) -> tuple[int, int]:
    first, end = token.map or (0, 0)
    return first, end


@dataclass(frozen=True)
class Block:
    kind: str  # as the parser names it, such as "paragraph" or "fence"
    text: str
    content: str  # without the marks of its kind
    lines: range
    language: str = ""


def blocks_of(text: str) -> list[Block]:
    """Return a text's outermost blocks. Together they hold all its lines."""
    tokens = [token for token in tokens_of(text) if token.level == 0 and token.map]
    lines = text.split("\n")
    starts = [0, *(lines_of(token)[0] for token in tokens[1:]), len(lines)]
    blocks = []
    for token, first, end in zip(tokens, starts, starts[1:], strict=False):
        whole = "\n".join(lines[first:end]).strip("\n")
        content = token.content if token.type in CODE else re.sub(r"(?m)^ *> ?", "", whole)
        kind, language = token.type.removesuffix("_open"), token.info.strip().partition(" ")[0]
        blocks.append(Block(kind, whole, content, range(first, end), language))
    return blocks


def list_items_of(block: Block) -> list[Block]:
    """Return the entries of a list."""
    lines, items = block.text.split("\n"), []
    for token in tokens_of(block.text):
        if token.type == "list_item_open" and token.level == 1:
            first, end = lines_of(token)
            start = lines[first].partition(token.markup)[2].lstrip()
            margin = re.compile(f"^ {{1,{len(lines[first]) - len(start)}}}")
            content = "\n".join([start, *(margin.sub("", line) for line in lines[first + 1 : end])])
            place = range(block.lines.start + first, block.lines.start + end)
            items.append(Block("list_item", "\n".join(lines[first:end]), content.strip(), place))
    return items


def rows_of(table: Block) -> list[list[str]]:
    """Return a table's cells, the header's first."""
    rows: list[list[str]] = []
    for token in tokens_of(table.text):
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline" and rows:
            rows[-1].append(token.content)
    return rows


class Code:
    """The stretches of a text that are code, in a block or in a line."""

    def __init__(self, text: str) -> None:
        starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        blocks = [lines_of(token) for token in tokens_of(text) if token.type in CODE]
        self.spans: list[tuple[int, int]] = []
        done = 0
        for start, end in [*((starts[a], starts[b]) for a, b in blocks), (len(text), len(text))]:
            self.spans += [found.span() for found in _INLINE_CODE.finditer(text, done, start)]
            self.spans.append((start, end))
            done = end

    def end_of(self, position: int) -> int:
        """Return where the code at this position ends, or 0 if there is none."""
        index = bisect_right(self.spans, position, key=lambda span: span[0]) - 1
        return self.spans[index][1] if index >= 0 and position < self.spans[index][1] else 0


def outside_code(
    pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], text: str
) -> str:
    """Replace as `pattern.sub` does, but leave the matches that begin in code."""
    if not pattern.search(text):
        return text
    code, pieces, done, at = Code(text), [], 0, 0
    while found := pattern.search(text, at):
        if not (at := code.end_of(found.start())):
            pieces += [text[done : found.start()], replace(found)]
            done = at = found.end()
    return "".join(pieces) + text[done:]


def in_parts(text: str, size: int) -> list[str]:
    """Cut a text between blocks. A fence too long for one part is closed, and opened again."""
    if len(text) <= size:
        return [text]
    lines = text.split("\n")
    tokens = [token for token in tokens_of(text) if token.map]
    code = {lines_of(token)[0]: token for token in tokens if token.type in CODE}
    blocks: list[str] = []
    starts = sorted({0, *(lines_of(token)[0] for token in tokens if token.level == 0)})
    for first, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        whole = "\n".join(lines[first:end])
        while len(whole) > size and first < end:  # a long list, table or code: by lines
            last = lines_of(code[first])[1] if first in code else first + 1
            blocks += _pieces(lines[first:last], code.get(first), size)
            first = last
        if first < end:
            blocks.append(whole)
    return [part.strip("\n") for part in _packed(blocks, size) if part.strip()]


def _pieces(lines: list[str], code: Token | None, size: int) -> list[str]:
    if len(whole := "\n".join(lines)) <= size:
        return [whole]
    if code is None or code.type != "fence" or len(lines[0]) > size // 4:
        return [piece for line in lines for piece in _short(line, size)]
    opening, closing = lines[0], lines[0].partition(code.markup)[0] + code.markup
    inner = lines[1:-1] if lines[-1].strip(" >").startswith(code.markup) else lines[1:]
    room = size - len(opening) - len(closing) - 2
    parts = _packed([piece for line in inner for piece in _short(line, room)], room)
    return [f"{opening}\n{part}\n{closing}" for part in parts]


def _short(line: str, size: int) -> list[str]:
    pieces, start = [], 0
    while len(line) - start > size:
        cut = line.rfind(" ", start + size // 2, start + size) + 1 or start + size
        pieces.append(line[start:cut])
        start = cut
    return [*pieces, line[start:]]


def _packed(blocks: list[str], size: int) -> list[str]:
    parts: list[list[str]] = []
    room = -1
    for block in blocks:
        if len(block) > room:
            parts.append([])
            room = size
        parts[-1].append(block)
        room -= len(block) + 1
    return ["\n".join(part) for part in parts]
