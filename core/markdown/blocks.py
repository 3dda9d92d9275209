"""GitHub's blocks, as an extension of the `markdown` package.

That package cuts a text at blank lines and nests by four spaces, and its fence extensions miss a
fence that is left open or starts a list item. Here its parser is fed single lines instead, so that
a block can start right under another and nest by any indentation.
"""

import re
from collections.abc import Callable
from os.path import commonprefix
from xml.etree.ElementTree import Element, SubElement

from markdown import Extension, Markdown
from markdown.blockprocessors import BlockProcessor
from markdown.extensions.tables import TableProcessor
from markdown.treeprocessors import Treeprocessor

from pairgora_common import markdown_syntax

MAX_TABLE_CELLS = 3_000
MAX_NESTING = 12

_CONTAINERS = ("blockquote", "ul", "ol", "li")
_AFTER_BLANK = " "  # the tail of an element that a blank line follows
_TASK_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
# What may follow a fence's language. Anything else there is the first line of its code.
_ATTRIBUTES = re.compile(
    r"\s*+(?:(?:script|session|copy|ignore|showLineNumbers|\[\S++)?\s*+$"
    r"|\{ ?[\w.#]|[a-z_-]++=[\"'{]|(?:title|file\w*+)=)|(?<=\w)(?:[,:]\S| \{\")"
)
_CHANGE = re.compile(r"(?:-[ \t].*\n)++\+[ \t]")  # a diff with no header
_MARKERS = re.compile(r"(?:[ \t]*+(?:[-*+]|\d{1,3}[.)]) )*+")
_QUOTED_OR_PIPE = re.compile(r"(?<!\w)'[^']*+'|\"[^\"]*+\"|\\\|")
_CODE_OR_PIPE = re.compile(rf"{markdown_syntax.CODE_SPAN.pattern}|\|(?! *$)")


class TooCostly(Exception):
    """The text would take too long to render."""


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _width(indent: str) -> int:
    return len(indent.expandtabs(4))


def _is_indented(line: str) -> bool:
    return _width(_indent_of(line)) >= 4


def _shared_start(*lines: str) -> str:
    return commonprefix(lines)  # noqa: RUF071 (these are no paths)


def _take_while(lines: list[str], belongs: Callable[[str], object]) -> list[str]:
    """Remove the first line and those that belong to it, less the blank ones at their end."""
    end = next((n for n in range(1, len(lines)) if not belongs(lines[n])), len(lines))
    while end > 1 and not lines[end - 1].strip():
        end -= 1
    taken, lines[:end] = lines[:end], []
    return taken


def _take_code(lines: list[str], fence: str, indent: str) -> list[str]:
    """Remove the lines after an opening fence. They lose only the indentation that they share."""
    closing = re.compile(rf"[ \t]*+{fence}+\s*$")
    code = []
    while lines:
        line = lines.pop(0)
        if closing.match(line) and _width(_indent_of(line)) < _width(indent) + 4:
            break
        code.append(line)
    # A Makefile's tab often stands at the very start of its line, however the fence is indented.
    indented = [line for line in code if line.strip() and (line[0] != "\t" or "\t" in indent)]
    shared = _shared_start(indent, *indented)
    return [line.removeprefix(shared) for line in code]


def _take_paste(lines: list[str]) -> list[str]:
    """Remove pasted text, which ends at a blank line unless an indented line follows that."""
    taken: list[str] = []
    while True:
        taken += _take_while(lines, lambda line: line.strip() and "```" not in line)
        following = next((line for line in lines if line.strip()), "")
        if not following.startswith((" ", "\t")) or "```" in following:
            return taken
        while not lines[0].strip():
            taken.append(lines.pop(0))


def _open_paragraph(parent: Element) -> Element | None:
    """The paragraph that a next line of text would continue, also inside a list or quote."""
    if len(parent) == 0 or (last := parent[-1]).tail == _AFTER_BLANK:
        return None
    if last.tag in _CONTAINERS:
        return _open_paragraph(last)
    return last if last.tag == "p" else None


class _Lines(BlockProcessor):
    """`run` takes its block's lines off the list, or returns False if none starts there."""

    def test(self, parent: Element, block: str) -> bool:
        return True

    def parse_inside(self, container: Element, lines: list[str]) -> None:
        if len(self.parser.state) >= MAX_NESTING:
            raise TooCostly
        self.parser.state.set(container.tag)
        self.parser.parseBlocks(container, lines)
        self.parser.state.reset()


class _Blank(_Lines):
    def run(self, parent: Element, blocks: list[str]) -> bool:
        if blocks[0].strip():
            return False
        del blocks[0]
        if len(parent):
            parent[-1].tail = _AFTER_BLANK
        return True


class _Code(_Lines):
    """Fenced, indented or merely pasted. The parser sees only the number that it is kept under."""

    kept: list[tuple[str, str]]

    def run(self, parent: Element, blocks: list[str]) -> bool:
        first, following, language = blocks[0], "".join(blocks[1:2]), ""
        paragraph = _open_paragraph(parent)
        opening = markdown_syntax.FENCE.match(first)
        # Compilers underline with tildes, so those need their closing fence.
        if opening and ("`" in first or opening["fence"] in map(str.strip, blocks[1:])):
            del blocks[0]
            code = _take_code(blocks, opening["fence"], opening["indent"])
            language = opening["language"]
            # As in a chat, the code may start on the fence's own line: ```npm ci
            if not (code and _ATTRIBUTES.match(first, opening.end("language"))):
                code, language = [first[opening.end("fence") :].lstrip(), *code], ""
        elif _is_indented(first) and paragraph is None:
            code = _take_while(blocks, lambda line: not line.strip() or _is_indented(line))
            # One tab alone may be a Makefile's, and not the mark of a block of code.
            mark = "\t" if any(line.startswith("\t\t") for line in code) else "    "
            above = (parent[-1].text or "") if len(parent) else ""
            goes_on = _is_indented(above.rpartition("\n")[2])  # a function, after a blank line
            if not goes_on and all(line.startswith(mark) for line in code if line.strip()):
                code = [line.removeprefix(mark) for line in code]
        elif markdown_syntax.starts_paste(first, following) or _CHANGE.match(
            "\n".join(blocks[:20])
        ):
            code = _take_paste(blocks)
        else:
            return False
        SubElement(parent, "pre").text = str(len(self.kept))
        self.kept.append(("\n".join(code), language))
        return True


class _Heading(_Lines):
    """Needs its space, unlike `#include`; every level is one step below the page's own."""

    def run(self, parent: Element, blocks: list[str]) -> bool:
        heading, above = markdown_syntax.HEADING.match(blocks[0]), _open_paragraph(parent)
        if heading is None:
            return False
        if above is not None and markdown_syntax.is_comment(
            blocks[0], (above.text or "").rpartition("\n")[2]
        ):
            return False
        SubElement(parent, "h3").text = blocks.pop(0)[heading.end() :].strip()
        return True


class _Quote(_Lines):
    def run(self, parent: Element, blocks: list[str]) -> bool:
        if not markdown_syntax.QUOTE.match(blocks[0]):
            return False
        lines = _take_while(blocks, markdown_syntax.QUOTE.match)
        inner = [markdown_syntax.QUOTE.sub("", line, count=1) for line in lines]
        self.parse_inside(SubElement(parent, "blockquote"), inner)
        return True


class _ListItem(_Lines):
    def run(self, parent: Element, blocks: list[str]) -> bool:
        item = markdown_syntax.LIST_ITEM.match(blocks[0])
        if item is None:
            return False
        number = int(item["number"] or 1)
        if number != 1 and len(parent) and _open_paragraph(parent) is parent[-1]:
            return False  # a sentence that was wrapped before a number
        tag = "ol" if item["number"] else "ul"
        if len(parent) == 0 or parent[-1].tag != tag:
            SubElement(parent, tag, {"start": str(number)} if number != 1 else {})
        items = parent[-1]
        if items.tail == _AFTER_BLANK:
            items[-1].tail, items.tail = _AFTER_BLANK, None
        lines = _take_item(blocks, item)
        if box := _TASK_BOXES.get(lines[0][:4]):
            lines[0] = box + lines[0][4:]
        self.parse_inside(SubElement(items, "li"), lines)
        return True


def _take_item(lines: list[str], item: re.Match[str]) -> list[str]:
    """Remove an item's lines: all that are indented by two more than its marker."""
    least, width = len(item["indent"]) + 2, _width(item[0])
    source = lines.pop(0)
    taken, unit = [source[item.end() :]], ""
    while True:
        taken += _fenced_in_item(lines, source, taken[-1])
        blanks = next((n for n, line in enumerate(lines) if line.strip()), len(lines))
        indent = _indent_of("".join(lines[blanks : blanks + 1]))
        if _width(indent) < least:
            return taken
        if not unit:  # what the item is indented by; four more than its text start make code
            own = "\t" if indent[0] == "\t" else " " * width
            unit = indent if _width(indent) < width + 4 else own
        source = lines[blanks]
        taken += [*[""] * blanks, source.removeprefix(_shared_start(unit, indent))]
        del lines[: blanks + 1]


def _fenced_in_item(lines: list[str], source: str, inner: str) -> list[str]:
    """If the line opens a fence, remove all its code, and indent that as the line is inside."""

    def opening(line: str) -> re.Match[str] | None:
        return markdown_syntax.FENCE.match(
            _MARKERS.sub(lambda marks: " " * len(marks[0]), line, count=1)
        )

    outside, inside = opening(source), opening(inner)
    if outside is None or inside is None or "`" not in inside["fence"]:
        return []
    code = _take_code(lines, outside["fence"], outside["indent"])
    return [inside["indent"] + line for line in (*code, inside["fence"])]


class _Table(_Lines):
    """The package's own table, given rows from which it can drop nothing."""

    def run(self, parent: Element, blocks: list[str]) -> bool:
        if not markdown_syntax.TABLE_RULE.match("".join(blocks[1:2])):
            return False
        table = TableProcessor(self.parser, {"use_align_attribute": True})
        if not table.test(parent, "\n".join(blocks[:2])):
            return False
        is_framed = blocks[0].lstrip().startswith("|")

        def is_row(line: str) -> bool:
            starts = (markdown_syntax.QUOTE, markdown_syntax.HEADING, markdown_syntax.LIST_ITEM)
            if is_framed or any(block.match(line) for block in starts):
                return line.lstrip().startswith("|")
            return "|" in line

        rule = blocks.pop(1)
        head, *body = _take_while(blocks, is_row)
        rows = [head, rule, *body]
        columns = len(rule.strip(" |").split("|"))
        if columns * len(rows) > MAX_TABLE_CELLS:
            raise TooCostly
        table.run(parent, ["\n".join(self._guard(row.strip(), columns) for row in rows)])
        return True

    def _guard(self, row: str, columns: int) -> str:
        """Set aside each pipe that is text: the escaped, and those past the last column."""
        keep = self.parser.md.htmlStash.store
        borders = iter(range(columns - 1 + row.startswith("|")))

        def escaped(found: re.Match[str]) -> str:
            # In quotes the backslash is the command's, as in grep 'a\|b'.
            return keep("|") if found[0] == "\\|" else found[0].replace("\\|", keep("\\|"))

        def surplus(found: re.Match[str]) -> str:
            return keep("|") if found[0] == "|" and next(borders, None) is None else found[0]

        return _CODE_OR_PIPE.sub(surplus, _QUOTED_OR_PIPE.sub(escaped, row))


class _Text(_Lines):
    """A line of a paragraph, unless it stands alone and is underlined."""

    def run(self, parent: Element, blocks: list[str]) -> bool:
        paragraph = _open_paragraph(parent)
        if paragraph is None and markdown_syntax.is_underlined(blocks[0], "".join(blocks[1:2])):
            SubElement(parent, "h3").text = blocks[0].strip()
            del blocks[:2]
        elif paragraph is None:
            SubElement(parent, "p").text = blocks.pop(0)
        else:
            paragraph.text = f"{paragraph.text}\n{blocks.pop(0)}"
        return True


class _TightLists(Treeprocessor):
    """Where no blank line parts a list's items, their text stands in no paragraph."""

    def run(self, root: Element) -> None:
        for items in [*root.iter("ul"), *root.iter("ol")]:
            if all(item.tail != _AFTER_BLANK for item in items):
                for item in items:
                    if len(item) and item[0].tag == "p" and item[0].tail != _AFTER_BLANK:
                        item.text = item[0].text
                        del item[0]


class GitHubBlocks(Extension):
    """Give `parser.parseBlocks` a text's lines. `<pre>N</pre>` stands for `code[N]` in the HTML."""

    def __init__(self) -> None:
        super().__init__()
        self.code: list[tuple[str, str]] = []  # each block's text and language

    def extendMarkdown(self, md: Markdown) -> None:
        steps = md.parser.blockprocessors
        for name in ("indent", "setextheader", "olist", "reference"):
            steps.deregister(name)
        code = _Code(md.parser)
        code.kept = self.code
        steps.register(_Blank(md.parser), "empty", 100)
        steps.register(code, "code", 80)
        steps.register(_Heading(md.parser), "hashheader", 70)
        steps.register(_ListItem(md.parser), "ulist", 30)
        steps.register(_Quote(md.parser), "quote", 20)
        steps.register(_Table(md.parser), "table", 15)
        steps.register(_Text(md.parser), "paragraph", 10)
        md.treeprocessors.register(_TightLists(md), "tight", 30)
