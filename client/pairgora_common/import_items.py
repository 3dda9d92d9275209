"""What passes between the reader of a source and the site that stores it."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, NotRequired

from pydantic import BaseModel, ConfigDict, StringConstraints
from typing_extensions import TypedDict

from pairgora_common.errors import ErrorDetail
from pairgora_common.jsondata import MAX_BODY_BYTES
from pairgora_common.text import compact_json, fingerprint

# A batch is checked without the write lock, which is when other writers get their turn.
BATCH = 100
MAX_BATCH_BYTES = MAX_BODY_BYTES - 20_000  # leaves room for the rest of a request
MAX_NAME = 200
MAX_SOURCE_URL = 1_000
NOTE_SUFFIXES = (".md", ".markdown", ".mdx")
NOT_STATED = "Not stated in the source."

Result = Literal["stored", "revised", "known", "skipped", "refused"]


class Item(BaseModel):
    """One record of a source, and the Card that it stands for."""

    model_config = ConfigDict(extra="forbid")

    line: int = 0
    file: str = ""
    # The arguments of `store`. A `converted` item's are yet to be fitted to a Card's limits.
    card: dict[str, Any] = {}
    kind: Literal["arguments", "exported", "converted"] = "converted"
    # Names the record in every run. It is unique in its source, or with `universal` anywhere.
    key: str = ""
    part: str = ""  # of a page that holds many problems
    universal: bool = False
    replaces: str = ""  # the key of an earlier item
    link: str = ""  # absolute, or below the source's URL
    author: str = ""
    licence: str = ""
    draft: bool = False
    words: str = ""  # see `digest_of_words`
    warnings: list[str] = []
    # Either stands in place of a Card.
    skipped: str = ""
    error: ErrorDetail | None = None

    def to_send(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)


class Options(BaseModel):
    """Which source the items are from, and what to do with them."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Annotated[str, StringConstraints(min_length=1, max_length=MAX_NAME)]
    # A hash of where the files lie. Without one, the name alone tells this source from others.
    place: Annotated[str, StringConstraints(max_length=64)] = ""
    url: Annotated[str, StringConstraints(max_length=MAX_SOURCE_URL)] = ""
    licence: Annotated[str, StringConstraints(max_length=MAX_NAME)] = ""
    one_note: str = ""  # if only this note is read, the source's others are not gone
    publish: bool = False
    dry_run: bool = False


class ItemReport(TypedDict):
    """What became of an item."""

    line: int
    result: Result
    file: NotRequired[str]
    card_id: NotRequired[str]
    revises: NotRequired[str]
    state: NotRequired[Literal["public", "held", "private"]]
    card: NotRequired[dict[str, Any]]  # in a dry run
    warnings: NotRequired[list[str]]
    skipped: NotRequired[str]
    error: NotRequired[ErrorDetail]
    lost_links: NotRequired[int]


class Gone(TypedDict):
    """A Card whose record the source has lost."""

    gone: str
    card_id: str


class Ending(TypedDict):
    page: str  # of the import on My pair, if it has any Card
    unpublished: int
    gone_count: int
    gone: list[Gone]  # the first of them


def place_of(report: ItemReport) -> str:
    """A note's name, a line, or both."""
    file = report.get("file", "")
    if file.lower().endswith(NOTE_SUFFIXES):
        return file
    return f"{file}, line {report['line']}".removeprefix(", ")


def in_batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    """As many at a time as one request and one short transaction hold."""
    batch: list[Item] = []
    filled = 0
    for item in items:
        size = size_of(item)
        if batch and (len(batch) == BATCH or filled + size > MAX_BATCH_BYTES):
            yield batch
            batch, filled = [], 0
        batch.append(item)
        filled += size
    if batch:
        yield batch


def size_of(item: Item) -> int:
    return len(compact_json(item.to_send()).encode())


def digest_of_words(texts: Iterable[str]) -> str:
    """Equal for a note's body and the fields that 0.1.0 made of it, which lack some headings."""
    lines = (line for text in texts for line in text.split("\n") if not line.startswith("#"))
    return fingerprint(sorted(word for line in lines for word in re.findall(r"\S+", line)))
