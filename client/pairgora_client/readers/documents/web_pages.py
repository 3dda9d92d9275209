"""A whole HTML page: its content, without the navigation around it."""

import re
from typing import Any

from bs4 import BeautifulSoup, Tag

from pairgora_client.readers.documents.document import Document
from pairgora_client.readers.documents.google_docs import restore_markup
from pairgora_client.readers.documents.html import parse_html, to_markdown
from pairgora_common.text import one_line

# The first that a page has holds its content. They are Confluence's, Notion's, then any site's.
_CONTENT = ("#main-content", ".page-body", "[role=main]", "main", "#content", "body")
_NOT_CONTENT = ", ".join(
    (
        "head, title, script, style, template, noscript, svg, button, select, nav, footer",
        "[role=navigation], [role=search], [role=contentinfo], [role=banner], body > header",
        "[hidden], [style*='display:none'], [style*='display: none']",
        "#footer, #breadcrumbs, #breadcrumb-section, .breadcrumb, .breadcrumbs, #toc",
        ".headerlink, .hash-link, a.mark, .sphinxsidebar, .toctree-wrapper, .linenos",
        ".toc-macro, .aui-icon, .emoticon, .expand-control-image, .page-metadata",
    )
)
_HEADING = re.compile("^h[1-6]$")
_CAPTIONS = ".admonition-title, .rubric, .expand-control-text"
_METADATA = ("author", "keywords", "status")


def convert(data: bytes) -> Document:
    page = parse_html(data)
    metadata = {
        str(meta.get("name")).lower(): str(meta.get("content", "")) for meta in page("meta")
    }
    properties = {name: metadata[name] for name in _METADATA if name in metadata}
    properties |= _properties_of(page)
    title = _title_of(page)
    if page.select_one(".doc-content, p.title > span") or b"lst-kix_" in data:
        restore_markup(page)
    content = next(filter(None, map(page.select_one, _CONTENT)), page)
    text = content_to_markdown(content)
    if title and (not text.startswith("# ") or content.get("id") == "main-content"):
        properties["title"] = title
    return Document(text, [properties], stray_keys=metadata)


def content_to_markdown(content: Tag) -> str:
    for mark in content.select(":is(h1, h2, h3, h4, h5, h6) a[id]"):
        if heading := mark.find_parent(_HEADING):
            heading.attrs.setdefault("id", mark["id"])
    for tag in content.select(_NOT_CONTENT):
        tag.extract()
    for literal in content.select("span.literal"):  # docutils' code
        literal.name = "code"
    for caption in content.select(_CAPTIONS):
        caption.name = "summary"
    for heading in content.find_all(_HEADING):
        for link in heading.find_all("a"):
            link.unwrap()
        # Sphinx gives the id to the section.
        if heading.parent and heading.parent.name == "section" and heading.parent.get("id"):
            heading["id"] = str(heading.parent["id"])
    _make_questions_headings(content)
    return to_markdown(content)


def _make_questions_headings(content: Tag) -> None:
    """Give each entry a heading, in an FAQ that is written as a list of definitions."""
    terms = [term for term in content("dt") if not term.find_parent(["dd", "li", "td"])]
    questions = sum(term.text.rstrip().endswith("?") for term in terms)
    if questions >= max(2, len(terms) / 3):
        for tag in [tag for tag in content(["dl", "dt", "dd"]) if not tag.find_parent("dd")]:
            tag.name = "h6" if tag.name == "dt" else "div"


def _title_of(page: BeautifulSoup) -> str:
    if confluence := page.select_one("#title-text"):  # "Space : Page"
        return one_line(confluence.get_text()).split(" : ", 1)[-1]
    if notion := page.select_one("h1.page-title"):
        return one_line(notion.get_text())
    return one_line(page.title.get_text()) if page.title and not page.h1 else ""


def _properties_of(page: BeautifulSoup) -> dict[str, Any]:
    properties: dict[str, Any] = {}
    if author := page.select_one(".page-metadata .author"):
        properties["author"] = one_line(author.get_text())
    for row in page.select("table.properties tr"):  # of a row in a Notion database
        if row.th and row.td:
            properties[one_line(row.th.get_text()).lower()] = list(row.td.stripped_strings)
    return properties
