"""Word documents, through mammoth."""

import io
import re
import zipfile
from typing import Any

import mammoth

from pairgora_client.readers.documents.document import Document
from pairgora_client.readers.documents.google_docs import MONOSPACE
from pairgora_client.readers.documents.html import join_code_paragraphs, parse_html, to_markdown
from pairgora_common.errors import Refusal

MAX_XML_BYTES = 8 * 2**20

_MARGIN = re.compile(r"word/(?:header|footer)\d*\.xml")
_CODE_STYLE = re.compile(r"\bcode\b|verbatim|preformatted|source text|plain text", re.IGNORECASE)
# Headings go down a level, so that the document's title stands above them.
_STYLE_MAP = "\n".join(
    [
        "p[style-name='Title'] => h1:fresh",
        *(f"p[style-name='Heading {level}'] => h{level + 1}:fresh" for level in range(1, 6)),
        *(f"p.Heading{level} => h{level + 1}:fresh" for level in range(1, 6)),
        "p[style-name^='toc '] => !",
        "p[style-name='TOC Heading'] => !",
        "p[style-name='Quote'] => blockquote > p:fresh",
        "p[style-name^='List Bullet'] => ul > li:fresh",
        "p[style-name^='List Number'] => ol > li:fresh",
        "r[style-name='Code'] => code",
    ]
)


def convert(data: bytes) -> Document:
    """Convert a .docx. Comments and deleted text are left out, and linked files are not read."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = [part for part in archive.infolist() if "/media/" not in part.filename]
        if sum(part.file_size for part in parts) > MAX_XML_BYTES:
            limit = f"{MAX_XML_BYTES // 2**20} MB"
            raise Refusal(413, "too_large", f"This has over {limit} of text and markup; split it.")
        margins = [archive.read(part) for part in parts if _MARGIN.fullmatch(part.filename)]
    html = mammoth.convert_to_html(
        io.BytesIO(data),
        style_map=_STYLE_MAP,
        include_embedded_style_map=False,
        external_file_access=False,
        convert_image=mammoth.images.img_element(lambda image: {"src": ""}),
        transform_document=mammoth.transforms.paragraph(_mark_code),
    ).value
    page = parse_html(html)
    if not page.h1:
        for heading in page.find_all(re.compile("^h[2-6]$")):
            heading.name = f"h{int(heading.name[1]) - 1}"
    for link in page.select("a[href^='#']"):  # to and from footnotes, and to bookmarks
        link.replace_with(link.text.replace("↑", ""))
    join_code_paragraphs(page)
    # A company stamps "Confidential" in the header or the footer, which mammoth does not read.
    stamps = [line.text for margin in margins for line in parse_html(margin).find_all("w:p")]
    return Document(to_markdown(page), stray_keys={"classification": stamps})


def _mark_code(paragraph: Any) -> Any:
    """Give the style `Code` to text that is code by its font or by its style's name."""
    is_block = _CODE_STYLE.search(paragraph.style_name or "")

    def mark(run: Any) -> Any:
        if is_block or MONOSPACE.search(run.font or "") or _CODE_STYLE.search(run.style_name or ""):
            return run.copy(style_id="Code", style_name="Code", is_bold=False, is_italic=False)
        return run

    return mammoth.transforms.run(mark)(paragraph)
