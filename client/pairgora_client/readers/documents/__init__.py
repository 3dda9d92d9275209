"""Turning a note of any format into Markdown. To add a format, write a converter and list it here.

A converter is imported at its first use, as its library takes a moment to load.
"""

import io
import re
from importlib import import_module
from pathlib import PurePosixPath

from pairgora_client.readers import guides
from pairgora_client.readers.documents import notion
from pairgora_client.readers.documents.document import Document
from pairgora_client.readers.json_records import as_text, not_text, too_long
from pairgora_client.readers.markdown import cleaned, split_front_matter
from pairgora_common.errors import Refusal
from pairgora_common.import_items import NOTE_SUFFIXES
from pairgora_common.jsondata import MAX_BODY_BYTES
from pairgora_common.text import clean_text

MAX_FILE_BYTES = 20 * 2**20  # with its images
MAX_LINES = 20_000

_CONVERTERS = {".rst": "rst", ".html": "web_pages", ".htm": "web_pages", ".docx": "word"}
_BINARY = (".html", ".htm", ".docx")  # these state their own encoding
_INLINE_DATA = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]{16}(?:[A-Za-z0-9+/=%]|\n(?=\S{60}))*+")


def is_note(name: str) -> bool:
    return name.lower().endswith(NOTE_SUFFIXES) or guides.is_hidden_guide(name)


def read(file: io.BufferedReader, name: str) -> str:
    """Return a note's content for `to_markdown`: its text, or else its bytes as Latin-1."""
    try:
        if name.lower().endswith(_BINARY):
            content = file.read(MAX_FILE_BYTES + 1).decode("latin-1")
        else:
            content = as_text(file).read(MAX_FILE_BYTES + 1)
    except UnicodeError:
        raise not_text() from None
    if len(content) > MAX_FILE_BYTES:
        message = f"This file is over the limit of {MAX_FILE_BYTES // 2**20} MB; split it."
        raise Refusal(413, "too_large", message)
    return content


def to_markdown(content: str, name: str) -> Document:
    path = PurePosixPath(name)
    suffix = path.suffix.lower()
    if suffix != ".docx":
        content = _INLINE_DATA.sub("", content)
    if suffix not in _CONVERTERS:
        return _from_markdown(clean_text(content), path)
    if path.name == "index.html" and 'id="title-heading"' in content:
        return Document("")  # the table of contents of a Confluence export
    convert = import_module(f"{__name__}.{_CONVERTERS[suffix]}").convert
    given = content.encode("latin-1") if suffix in _BINARY else within_limits(clean_text(content))
    try:
        document: Document = convert(given)
    except (Refusal, MemoryError, RecursionError):
        raise
    except Exception:  # these libraries have no errors of their own for a bad file
        message = f"This is damaged, has a password, or is no {suffix} file; save it again."
        raise Refusal(422, "unreadable", message) from None
    document.text = clean_text(document.text)
    return document


def within_limits(text: str) -> str:
    """Return the text, or refuse it if it is too long to parse."""
    if len(text) >= MAX_BODY_BYTES:
        raise too_long()
    if text.count("\n") > MAX_LINES:
        raise Refusal(413, "too_large", f"This note is over {MAX_LINES:,} lines; split it.")
    return text


def _from_markdown(text: str, path: PurePosixPath) -> Document:
    matter = split_front_matter(text)
    body, blocks = matter.body, matter.blocks
    if notion.is_page(path.stem):
        body, row = notion.split_properties(body)
        blocks = [row, *blocks]
    document = Document(body, blocks, matter.warnings, stray_keys=matter.stray_keys, written=body)
    try:
        within_limits(body)
    except Refusal:
        return document  # the caller refuses it, once it knows whether the note is private
    note = cleaned(body, is_mdx=path.suffix.lower() == ".mdx")
    document.text, document.tags = note.text, note.tags
    document.warnings += note.warnings
    return document
