"""Google Docs' HTML, which says with style classes what other pages say with tags."""

import re
from urllib.parse import parse_qs

from bs4 import BeautifulSoup, Tag

from pairgora_client.readers.documents.html import join_code_paragraphs

MONOSPACE = re.compile(r"courier|consol|menlo|monaco|mono\b|\bcode\b|typewriter", re.IGNORECASE)

_CLASS_RULE = re.compile(r"\.(c\d+)\{([^{}]*)\}")
_LIST_LEVEL = re.compile(r"lst-kix_\w+-(\d)")
_REDIRECT = "https://www.google.com/url?"
_CODE_BLOCK_MARKS = re.compile("[\uec02\uec03]")


def restore_markup(page: BeautifulSoup) -> None:
    """Give the page tags for its title, code, bold text and nested lists, and drop its comments."""
    styles = dict(_CLASS_RULE.findall("".join(sheet.text for sheet in page.find_all("style"))))
    for mark in page.select("a[id^=cmnt]"):
        is_reference = str(mark["id"]).startswith("cmnt_ref")
        (mark.find_parent("sup" if is_reference else "div") or mark).extract()
    for text in page.find_all(string=_CODE_BLOCK_MARKS):
        text.replace_with(_CODE_BLOCK_MARKS.sub("", text))
    for link in page.select(f"a[href^='{_REDIRECT}']"):
        link["href"] = parse_qs(str(link["href"]).removeprefix(_REDIRECT)).get("q", [""])[0]
    if title := page.select_one("p.title"):
        for heading in page.find_all(re.compile("^h[1-5]$")):
            heading.name = f"h{int(heading.name[1]) + 1}"
        title.name = "h1"
    for span in page.find_all("span"):
        _name_by_style(span, styles)
    join_code_paragraphs(page)
    _nest_lists(page)


def _name_by_style(span: Tag, styles: dict[str, str]) -> None:
    classes = span.get_attribute_list("class")
    style = ";".join([*(styles.get(name, "") for name in classes), str(span.get("style", ""))])
    if MONOSPACE.search(" ".join(re.findall("font-family:([^;]*)", style))):
        span.name = "code"
    elif "font-weight:700" in style and span.parent and span.parent.name in ("p", "li"):
        span.name = "strong"
    before = span.previous_sibling
    if isinstance(before, Tag) and before.name == span.name != "span":
        before.extend(list(span.extract().contents))


def _nest_lists(page: BeautifulSoup) -> None:
    """Move each indented list into the entry above it. The export sets them side by side."""
    last_entries: dict[int, Tag] = {}
    for one in page.find_all(["ul", "ol"]):
        found = _LIST_LEVEL.search(str(one.get("class")))
        level, entries = int(found[1]) if found else 0, one.find_all("li")
        before = one.find_previous_sibling()
        if level - 1 in last_entries and before and before.name in ("ul", "ol"):
            last_entries[level - 1].append(one.extract())
        last_entries = {above: entry for above, entry in last_entries.items() if above < level}
        if entries:
            last_entries[level] = entries[-1]
