"""HTML to Markdown, through Beautiful Soup and markdownify."""

import re
import warnings
from typing import Any

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from markdownify import MarkdownConverter

from pairgora_client.readers.markdown import embedded
from pairgora_common.errors import Refusal

MAX_PAGE_TAGS, MAX_FRAGMENT_TAGS = 30_000, 5_000
MAX_DEPTH = 100

_OPENING_TAG = re.compile(rb"<[a-zA-Z]")
_LANGUAGE = re.compile(r"(?:\b(?:language|lang|highlight)-|\bbrush: ?)([a-z][\w+#]*)")
_NO_LANGUAGE = ("default", "none")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# The parser does not know that such a tag ends where the next one starts.
_ENDED_BY = {
    "li": ("li",),
    "dt": ("dt", "dd"),
    "dd": ("dt", "dd"),
    "tr": ("tr",),
    "td": ("td", "th", "tr"),
    "th": ("td", "th", "tr"),
    "p": ("p", "li", "dt", "dd", "td", "tr", "div", "ul", "ol", "pre", "table", *_HEADINGS),
}


def fragment_to_markdown(html: str) -> str:
    """Convert a short piece of HTML, such as a forum's post."""
    return to_markdown(parse_html(html, MAX_FRAGMENT_TAGS))


def parse_html(html: str | bytes, max_tags: int = MAX_PAGE_TAGS) -> BeautifulSoup:
    """Parse a page, or refuse one with too many tags or too deep a nesting."""
    data = html.encode(errors="replace") if isinstance(html, str) else html
    if _OPENING_TAG.subn(b"", data, max_tags + 1)[1] > max_tags:
        raise Refusal(413, "too_large", f"This has over {max_tags:,} HTML tags; split it.")
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        return _Soup(html or "", "html.parser")  # it logs a complaint about empty bytes


def to_markdown(root: Tag) -> str:
    """Convert what a tag holds. The tag is changed on the way."""
    for table in root.find_all("table"):
        if table.find(["pre", "table", "li", *_HEADINGS]) or len(table("td", limit=2)) < 2:
            _lay_out_as_blocks(table)
    for ordered in root.find_all("ol"):
        start = str(ordered.get("start", ""))
        first = int(start) if re.fullmatch(r"[0-9]{1,6}", start) else 1
        for number, entry in enumerate(ordered.find_all("li", recursive=False), first):
            entry["value"] = str(number)
    root.name = "div"
    converter = _Converter(heading_style="atx", table_infer_header=True, wrap=True, wrap_width=None)
    return str(converter.convert_soup(root)).strip("\n")


def join_code_paragraphs(root: Tag) -> None:
    """Join each run of paragraphs of code into a block, which word processors do not have."""
    block = None
    for paragraph in root.find_all("p"):
        for line_break in paragraph.select("code br"):
            line_break.replace_with("\n")
        follows = block is not None and paragraph.find_previous_sibling() is block
        plain = (text for text in paragraph.find_all(string=True) if not text.find_parent("code"))
        is_code = (paragraph.code or follows) and not "".join(plain).strip()
        if not is_code or paragraph.img:
            continue
        for line_break in paragraph.find_all("br"):
            line_break.replace_with("\n")
        line = paragraph.get_text().replace("\xa0", " ")
        if block is not None and follows:
            block.append(f"\n{line}")
            paragraph.decompose()
        else:
            block, paragraph.name, paragraph.string = paragraph, "pre", line


def _lay_out_as_blocks(table: Tag) -> None:
    """Write a table's cells one below another, as a Markdown cell holds no code block or list."""
    rows = [row for row in table.find_all("tr") if row.find_parent("table") is table]
    cells = [row.find_all(["td", "th"], recursive=False) for row in rows]
    has_header = len(cells) > 1 and all(cell.name == "th" for cell in cells[0])
    labels = [cell.get_text(" ", strip=True) for cell in cells[0]] if has_header else []
    if has_header:
        rows.pop(0).decompose()
        del cells[0]
    for row in cells:
        for cell, label in zip(row, labels, strict=False):
            if label and cell.get_text(strip=True):
                caption = Tag(name="p")
                caption.string = f"**{label}:**"
                cell.insert(0, caption)
    for part in (table, *rows, *(cell for row in cells for cell in row)):
        part.name = "div"


class _Soup(BeautifulSoup):
    def handle_starttag(self, name: str, *args: Any, **options: Any) -> Tag | None:
        self.endData()
        while self.currentTag is not None and name in _ENDED_BY.get(self.currentTag.name, ()):
            self.popTag()
        if len(self.tagStack) > MAX_DEPTH:
            raise Refusal(422, "too_deep", f"This HTML is nested over {MAX_DEPTH} tags deep.")
        return super().handle_starttag(name, *args, **options)


_Untyped: Any = MarkdownConverter  # its stubs lack the methods that are made to be overridden


class _Converter(_Untyped):  # type: ignore[misc]
    def escape(self, text: str, parent_tags: set[str]) -> str:
        """Leave text as it is: escapes would spoil commands that are not marked as code."""
        return text.replace("\xa0", " ")

    def convert_p(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        text = re.sub(r"(?m)^ *(?=#{1,6} )", r"\\", text)  # a shell's comment is no heading
        return str(super().convert_p(el, text, parent_tags))

    def convert_hN(self, n: int, el: Tag, text: str, parent_tags: set[str]) -> str:
        anchor = str(el.get("id", ""))
        if not text.strip():
            return ""
        if re.fullmatch(r"[\w-]+", anchor) and not parent_tags & {"li", "blockquote", "_inline"}:
            text += f" {{#{anchor}}}"
        return str(super().convert_hN(n, el, text, parent_tags))

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Write a list item with the number that `to_markdown` gave it.

        The library's own counting takes quadratic time.
        """
        marker = f"{el['value']}. " if el.has_attr("value") else "- "
        first, *others = text.strip().split("\n")
        lines = [marker + first, *(line and " " * len(marker) + line for line in others)]
        return "\n".join(lines) + "\n" if first else ""

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        code = text.replace("\xa0", " ").strip("\n")
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
        return f"\n\n{fence}{_language_of(el)}\n{code}\n{fence}\n\n" if code.strip() else ""

    def convert_br(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "pre" in parent_tags:
            return "\n" + text
        return str(super().convert_br(el, text, parent_tags))

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return str(super().convert_td(el, text.replace("|", r"\|"), parent_tags))

    convert_th = convert_td

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        address, name = str(el.get("src", "")), str(el.get("alt") or "")
        if address.startswith(("http://", "https://")):
            return f"![{name}]({address})"
        return embedded(name or ("" if address.startswith("data:") else address) or "an image")

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        address = str(el.get("href", ""))
        if address.startswith(("data:", "javascript:")):
            return text
        el["href"], el["title"] = address.replace(" ", "%20"), ""
        return str(super().convert_a(el, text, parent_tags))

    def convert_dt(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Write a definition list as a list whose entries start with their term."""
        term = " ".join(text.split())
        return f" {term} " if "_inline" in parent_tags else f"\n\n- {term}\n"

    def convert_dd(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "_inline" in parent_tags:
            return f" {text.strip()} "
        return "\n\n" + re.sub(r"(?m)^(?=.)", "  ", text.strip()) + "\n"

    def convert_summary(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"\n\n**{text.strip().strip('*')}**\n\n" if text.strip() else ""

    def convert_tt(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return str(self.convert_code(el, text, parent_tags))

    def convert_aside(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return str(self.convert_div(el, text, parent_tags))

    convert_details = convert_figure = convert_header = convert_main = convert_aside


def _language_of(block: Tag) -> str:
    """Return the language that a highlighter's classes name, on the block or close around it."""
    around = [block.code, block, block.parent, block.parent and block.parent.parent]
    for tag in filter(None, around):
        marks = f"{tag.get('class')} {tag.get('data-syntaxhighlighter-params')}"
        if found := _LANGUAGE.search(marks):
            return "" if found[1] in _NO_LANGUAGE else found[1]
    return ""
