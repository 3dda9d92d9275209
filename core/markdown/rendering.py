"""Users' Markdown as safe HTML. `pairgora_common.markdown_syntax` says what counts as Markdown.

Raw HTML, entities, backslashes, underscores and reference links all stay visible as text,
because Cards are full of logs, paths and code that nobody fenced.
"""

import re
import time
from collections.abc import Callable
from html import escape
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import nh3
from bleach.linkifier import Linker
from django.utils.safestring import SafeString, mark_safe
from markdown import Markdown
from markdown.inlinepatterns import InlineProcessor
from markdown.util import AtomicString, code_escape

from core.markdown.blocks import GitHubBlocks, TooCostly
from core.markdown.highlight import CSS_CLASSES, code_block
from pairgora_common import markdown_syntax
from pairgora_common.text import clean_text

PAGE_SECONDS = 0.5  # of processor time for all the Markdown of a page
TEXT_SECONDS = 0.15  # and to parse one text, so that a hostile one leaves time for the others
MAX_LINKS = 200

# Ends before closing punctuation, and before the quotes and brackets that HTML has escaped.
_URL_PART = r"(?:(?!&[lg]t;|&quot;)[^\s<>\"`()])"
_BARE_URL = re.compile(rf"\bhttps?://(?=\w)(?:{_URL_PART}|\({_URL_PART}*+\))+(?<![.,:;!?'*\]])")
_HTML_PIECE = re.compile(r"<(a|code)\b.*?</\1>|<[^>]*>|(?P<text>[^<]+)", re.DOTALL)
_CODE_PLACE = re.compile(r"<pre>(\d+)</pre>")

_CLEANER = nh3.Cleaner(
    tags={
        *("a", "blockquote", "br", "code", "em", "h3", "hr", "li", "ol", "p", "pre", "span"),
        *("del", "strong", "table", "tbody", "td", "th", "thead", "tr", "ul"),
    },
    attributes={"a": {"href"}, "ol": {"start"}, "td": {"align"}, "th": {"align"}},
    allowed_classes={"span": set(CSS_CLASSES)},
    # A wide table scrolls, and the keyboard must be able to reach it.
    set_tag_attribute_values={"table": {"tabindex": "0"}},
    url_schemes={"http", "https"},
    url_relative="deny",
    link_rel="nofollow ugc noopener",
)


class Renderer:
    """Renders the texts of one page. A text that would take too long is shown as plain text."""

    def __init__(self) -> None:
        self._seconds_left = PAGE_SECONDS
        self._deadline = 0.0

    def render(self, text: str) -> SafeString:
        text = clean_text(text)
        started = time.thread_time()
        self._deadline = started + min(TEXT_SECONDS, self._seconds_left)
        try:
            html = _CLEANER.clean(self._convert(text, started + self._seconds_left)).strip()
        except (TooCostly, RecursionError):
            html = f"<p>{escape(text)}</p>".replace("\n", "<br>")
        self._seconds_left -= time.thread_time() - started
        return mark_safe(html)

    def _keep_time(self) -> None:
        if time.thread_time() >= self._deadline:
            raise TooCostly

    def _convert(self, text: str, page_deadline: float) -> str:
        self._keep_time()
        blocks = GitHubBlocks()
        parser = _parser(blocks, self._keep_time)
        # The parser's own preparation would turn tabs into spaces.
        root = Element("div")
        parser.parser.parseBlocks(root, markdown_syntax.with_fences_apart(text).split("\n"))
        for tree_step in parser.treeprocessors:
            tree_step.run(root)
        for item in root.iter("li"):
            # Pages show an item's spaces as typed, so those that only lay out the HTML must go.
            for child in item:
                if parser.is_block_level(child.tag):
                    child.tail = None
            item.text = None if item.text == "\n" else item.text
        html = parser.serializer(root).removeprefix("<div>").removesuffix("</div>")
        for text_step in parser.postprocessors:
            html = text_step.run(html)
        html = _HTML_PIECE.sub(self._linkify, html.replace("<br>\n", "<br>"))
        return _CODE_PLACE.sub(
            lambda place: code_block(*blocks.code[int(place[1])], page_deadline), html
        )

    def _linkify(self, piece: re.Match[str]) -> str:
        """Only runs of text go to bleach, which is slow on markup."""
        if not 0 < (piece["text"] or "").count("://") <= MAX_LINKS:
            return piece[0]
        self._keep_time()
        return Linker([], url_re=_BARE_URL).linkify(piece[0])


class _Marked(InlineProcessor):
    """Code or emphasis, where its marks are not a command's."""

    def __init__(self, pattern: re.Pattern[str], tags: tuple[str, ...]) -> None:
        super().__init__(pattern.pattern)
        self.tags = tags

    def handleMatch(self, m: re.Match[str], data: str) -> tuple[Element | None, int, int]:  # type: ignore[override]
        if not markdown_syntax.is_markup(m):
            return None, m.start(), m.end()
        outer = inner = Element(self.tags[0])
        for tag in self.tags[1:]:
            inner = SubElement(inner, tag)
        is_code = inner.tag == "code"
        inner.text = AtomicString(code_escape(markdown_syntax.code_of(m))) if is_code else m["text"]
        return outer, m.start(), m.end()


class _Link(InlineProcessor):
    """Only to http(s), so `handlers[0](event)` stays as it is. An image becomes a link to it."""

    def handleMatch(self, m: re.Match[str], data: str) -> tuple[Element, int, int]:  # type: ignore[override]
        link = Element("a", href=self.unescape(m["url"]))
        link.text = m["text"]
        return link, m.start(), m.end()


class _Ampersand(InlineProcessor):
    """Keeps `&lt;` as those four characters."""

    def handleMatch(self, m: re.Match[str], data: str) -> tuple[str, int, int]:  # type: ignore[override]
        return self.md.htmlStash.store("&amp;"), m.start(), m.end()


def _parser(blocks: GitHubBlocks, keep_time: Callable[[], None]) -> Markdown:
    parser = Markdown(extensions=[blocks, "nl2br"], output_format="html")
    inlines = parser.inlinePatterns
    for name in (
        *("reference", "image_link", "image_reference", "short_reference", "short_image_ref"),
        *("autolink", "automail", "html", "escape", "not_strong", "em_strong", "em_strong2"),
    ):
        inlines.deregister(name, strict=False)  # the package's releases differ in the last three
    inlines.register(_Marked(markdown_syntax.CODE_SPAN, ("code",)), "backtick", 190)
    inlines.register(_Link(markdown_syntax.LINK.pattern, parser), "link", 160)
    inlines.register(_Ampersand(r"&(?=#?\w++;)", parser), "entity", 80)
    for rank, (tags, pattern) in enumerate(markdown_syntax.EMPHASIS.items()):
        inlines.register(_Marked(pattern, tags), " ".join(tags), 150 - rank)

    def timed(step: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any) -> Any:
            keep_time()
            return step(*arguments)

        return run

    for block in parser.parser.blockprocessors:
        block.run = timed(block.run)  # type: ignore[method-assign]
    for inline in inlines:
        inline.handleMatch = timed(inline.handleMatch)  # type: ignore[method-assign]
    return parser
