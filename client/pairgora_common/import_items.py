"""What passes between the reader of a source and the site that stores it."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Annotated, Any, Literal, NamedTuple, NotRequired
from uuid import UUID

from pydantic import AfterValidator, BaseModel, ConfigDict, PlainSerializer, StringConstraints
from typing_extensions import TypedDict

from pairgora_common.errors import ErrorDetail
from pairgora_common.jsondata import MAX_BODY_BYTES
from pairgora_common.text import compact_json, fingerprint

# A batch is checked without the write lock, which is when other writers get their turn.
BATCH = 100
MAX_BATCH_BYTES = MAX_BODY_BYTES - 100_000  # leaves room for the rest of a request
MAX_LISTED = 10_000  # records in `Options.listing`
MAX_IGNORED = 40_000  # notes that git ignores, which a run reports by their hashes
SHORT_HASH = 8
MAX_NAME = 200
MAX_SOURCE_URL = 1_000
NOTE_SUFFIXES = (".md", ".markdown", ".mdx", ".mdc", ".rst", ".html", ".htm", ".docx")
NOT_STATED = "Not stated in the source."
MASKED = "What looks like a credential is masked as [secret]; if it is real, revoke it."

Result = Literal["stored", "revised", "known", "skipped", "refused"]


_CardId = Annotated[UUID, PlainSerializer(str)]


class CardLinks(BaseModel):
    """What the file of an exported Card says of its place on the site that wrote it."""

    id: _CardId
    edited: bool = False  # since it was written
    in_response_to: _CardId | None = None
    solved_it: bool = False
    duplicate_of: _CardId | None = None
    duplicates: Annotated[list[_CardId], AfterValidator(lambda ids: ids[:BATCH])] = []

    @staticmethod
    def key_for(card_id: UUID) -> str:
        return f"card {card_id}"


class Item(BaseModel):
    """One record of a source, and the Card that it stands for."""

    model_config = ConfigDict(extra="forbid")

    line: int = 0
    file: str = ""
    # The arguments of `store`. A `converted` item's are yet to be fitted to a Card's limits.
    card: dict[str, Any] = {}
    kind: Literal["arguments", "exported", "converted", "card_file"] = "converted"
    links: CardLinks | None = None  # of a `card_file`
    # Names the record in every run. It is unique in its source, or with `universal` anywhere.
    key: str = ""
    part: str = ""  # of a page that holds many problems
    universal: bool = False
    replaces: str = ""  # the key of an earlier item
    link: str = ""  # absolute, or below the source's URL
    author: str = ""
    licence: str = ""
    draft: bool = False  # it is stored as private, and "Publish all" leaves it out
    words: str = ""  # see `digest_of_words`
    warnings: list[str] = []
    # Either stands in place of a Card.
    skipped: str = ""
    error: ErrorDetail | None = None

    def to_send(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)


class Alignment(NamedTuple):
    """How the paths of a run map to those of its import: the prefix `here` becomes `there`.

    They differ when a run reads a part of the source, or the folder above it.
    """

    here: str = ""
    there: str = ""

    def apply(self, path: str) -> str:
        if self.here == self.there:
            return path
        here, parts = self.here.split("/") if self.here else [], path.split("/")
        shared = len(posixpath.commonprefix([here, parts]))
        steps = [self.there, *[".."] * (len(here) - shared), *parts[shared:]]
        return posixpath.normpath("/".join(filter(None, steps)))


class Options(BaseModel):
    """Which source the items are from, and what to do with them."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Annotated[str, StringConstraints(min_length=1, max_length=MAX_NAME)]
    # A hash of where the files lie. Without one, the name alone tells this source from others.
    place: Annotated[str, StringConstraints(max_length=64)] = ""
    url: Annotated[str, StringConstraints(max_length=MAX_SOURCE_URL)] = ""
    licence: Annotated[str, StringConstraints(max_length=MAX_NAME)] = ""
    # For every Card. None keeps the import's own, and "" makes the Cards general.
    project: Annotated[str, StringConstraints(max_length=MAX_SOURCE_URL)] | None = None
    one_note: str = ""  # if only this note is read, the source's others are not gone
    publish: bool = False
    dry_run: bool = False
    is_named: bool = True  # by its human, and not after an uploaded file

    # The site works these two out at the start of a run.
    import_id: UUID | None = None  # if the source was imported before
    alignment: Alignment | None = None
    # See `listing_of`. It tells a record that moved from a copy of one that is still there.
    listing: Annotated[str, StringConstraints(max_length=MAX_LISTED * SHORT_HASH)] = ""

    def path_of(self, item: Item) -> str:
        """Return an item's key in its import."""
        is_note = item.key and item.key == item.file
        return self.alignment.apply(item.key) if self.alignment and is_note else item.key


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
    recognisable: NotRequired[bool]  # the hook can recognise its Card's failure
    made_private: NotRequired[int]  # public Cards of a note that is now private


class Gone(TypedDict):
    """A Card whose record the source has lost."""

    gone: str
    card_id: str


class Ending(TypedDict):
    page: str  # of the import on My pair, if it has any Card
    unpublished: int
    made_private: int  # public Cards of notes that git now ignores
    gone_count: int
    gone: list[Gone]  # the first of them


def file_and_line(report: ItemReport) -> str:
    """Return where a record stands: a note's name, a line, or both."""
    file = report.get("file", "")
    if file.lower().endswith((*NOTE_SUFFIXES, "rules")):  # as .cursorrules does
        return file
    return f"{file}, line {report['line']}".removeprefix(", ")


def in_batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Yield as many items at a time as one request and one short transaction hold."""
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
    """Hash a note's words without its headings, as the fields that 0.1.0 made lack some."""
    lines = (line for text in texts for line in text.split("\n") if not line.startswith("#"))
    return fingerprint(sorted(word for line in lines for word in re.findall(r"\S+", line)))


def key_of(path: str, part: str = "") -> str:
    """Return the hash by which an import knows a record."""
    return page_key_of(path) + fingerprint(part)[:32]


def page_key_of(path: str) -> str:
    """Return the start that the keys of all the parts of one page share."""
    return fingerprint(path)[:32]


def short_hash(key: str) -> str:
    return fingerprint(key)[:SHORT_HASH]


def listing_of(items: Iterable[Item], options: Options) -> str:
    """Return the short hashes of all the records of a run, or "" if there are too many."""
    keys = (key_of(options.path_of(item), item.part) for item in items if item.key)
    hashes = list(map(short_hash, islice(keys, MAX_LISTED + 1)))
    return "".join(hashes) if len(hashes) <= MAX_LISTED else ""


def ignored_hashes(paths: Iterable[str], options: Options) -> list[str]:
    """Return how the keys of these notes would begin. Their names do not leave the machine."""
    aligned = map((options.alignment or Alignment()).apply, islice(paths, MAX_IGNORED))
    return [page_key_of(path)[: 2 * SHORT_HASH] for path in aligned]
