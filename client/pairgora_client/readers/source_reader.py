"""From a file, a folder or a zip to items."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self, cast

from pairgora_client.readers import documents, git, guides, left_out
from pairgora_client.readers.files import (
    Listing,
    UnusualZip,
    in_utf8,
    is_hidden,
    list_folder,
    list_zip,
)
from pairgora_client.readers.json_records import Record, as_text, read_records, too_long
from pairgora_client.readers.limits import Limits, past_limit, too_many
from pairgora_client.readers.record_cache import CachedRecord, RecordCache
from pairgora_client.readers.sources import (
    JSON_SOURCES,
    SOURCES,
    RecordSource,
    card_files,
    cq,
    notes,
    stackexchange,
    stored,
)
from pairgora_common.card_file import is_card_file
from pairgora_common.errors import Refusal
from pairgora_common.import_items import MASKED, MAX_BATCH_BYTES, Item, size_of
from pairgora_common.jsondata import clean_json, map_strings
from pairgora_common.projects import projects_of
from pairgora_common.secrets.masking import mask_secrets
from pairgora_common.text import clean_text, fingerprint

DATA_SUFFIXES = (".json", ".jsonl", ".ndjson", ".xml", ".db", ".sqlite")
_FIRST_RECORDS = 50  # if none of these is of a known kind, the file is not
_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError)
_FRONT_PAGE = re.compile(r"readme\.\w+|index\.html", re.IGNORECASE)
_GENERATED = re.compile(
    r"(?:^|/)(?:(?:genindex[\w-]*|py-modindex|search|404)\.html$|_(?:sources|static|modules)/)"
)
_APPLICATION = re.compile(r"(?!(?:.*/)?(?:docs?|documentation|wiki|runbooks?)/).*\.html?", re.I)
_BOILERPLATE = re.compile(
    r"(?:^|/)(?:(?:licen[cs]e|copying|notice|authors|code.of.conduct|change(?:log|s))\b"
    r"(?![^/]*-[0-9a-f]{12}\.md$)[^/]*$"  # an exported Card's name may start with any word
    r"|(?:changelogs|fixtures|testdata|__tests__|tests?|vendor|third.party)/)",
    re.IGNORECASE,
)
_IGNORED = "git ignores it, so it stays private."


class SourceReader:
    """Reads one source: call `add`, then iterate it for items, inside `with`."""

    def __init__(self, limits: Limits | None = None, *, is_clone: bool = False) -> None:
        self.cache = RecordCache()
        self.limits, self.is_clone = limits, is_clone
        self.done = 0  # of `cache.count` records
        self.current = ""  # the name of the file that is being read
        self.warnings: list[str] = []
        self.left_out = left_out.LeftOut()
        self.ignored: list[str] = []  # the notes that git ignores, which are not read
        self.one_note = ""  # the note's name, if the source is a single note
        self._unpacked = 0
        self._is_all_ignored = False
        self.project = ""  # of the repository that the source lies in
        self._is_repository = False
        self._guide_entries: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cache.close()

    def add(self, path: Path, name: str = "") -> None:
        """Take in a source, or raise one `Refusal` if none of it can be imported.

        `name` is that of an upload, whose path says nothing.
        """
        if not name:
            name, place = in_utf8(path.name), path.resolve()
            self.project = next(iter(projects_of(str(place))), "")
            self._is_repository = (place / ".git").exists()
            is_ignored = git.ignored_in_folder(place.parent, [place.name])
            self._is_all_ignored = bool(is_ignored) and not self._is_repository
        if path.is_dir():
            listing = list_folder(path)
            readable = filter(_is_readable, listing.files)
            ignored = set() if self._is_all_ignored else git.ignored_in_folder(path, readable)
            self._add_all(listing, ignored)
        elif name.lower().endswith(".zip"):
            self._add_zip(path)
        elif kind := left_out.unread_format(name):
            self._add_other(path, name, kind)
        else:
            self.one_note = clean_text(name) if documents.is_note(name) else ""
            with path.open("rb") as file:
                self._add_file(file, name, path)

    def add_records(self, records: Iterable[Record], file: str = "") -> None:
        for record in records:
            place, value = (record.line, record.file or file), record.value
            if isinstance(value, Refusal):
                self._put(CachedRecord("", *place, value.as_reply()["error"]))
                continue
            source = _source_of(value) or stored
            for label in source.labels(value):
                self._put(CachedRecord(source.__name__, *place, value), label)

    def __iter__(self) -> Iterator[Item]:
        for record in self.cache:
            self.current = record.file or self.current
            yield from (_sendable(self._in_context(item)) for item in self._items_of(record))
            self.done += 1

    def _items_of(self, record: CachedRecord) -> Iterator[Item]:
        place: dict[str, Any] = {"line": record.line, "file": record.file}
        if not record.source:
            yield Item(**place, key=record.file, error=record.value)
            return
        try:
            for item in SOURCES[record.source].items(record, self.cache):
                if item.kind == "converted" and record.source != notes.__name__:
                    _mask(item)  # a note is masked before it is divided
                yield item if item.line else item.model_copy(update=place)
        except RecursionError:
            too_deep = Refusal(422, "too_deep", "This is nested too deeply; flatten it.")
            yield Item(**place, key=record.file, error=too_deep.as_reply()["error"])
        except Refusal as refusal:
            yield Item(**place, key=record.file, error=refusal.as_reply()["error"])

    def _in_context(self, item: Item) -> Item:
        """Apply what the item's repository says: its project, and whether git ignores it."""
        if self._is_all_ignored and item.kind in ("converted", "card_file") and not item.draft:
            item.draft, item.warnings = True, [*item.warnings, _IGNORED]
        if item.kind != "converted":
            return item
        is_guide = guides.is_guide(item.file)
        if is_guide and item.card:
            entry = fingerprint(item.card["front"], item.card["form_fields"], item.draft)
            if entry in self._guide_entries:
                skipped = "Another of the repository's guides has the same entry."
                return item.model_copy(update={"card": {}, "skipped": skipped})
            self._guide_entries.add(entry)
        is_known = is_guide or (self._is_repository and guides.is_troubleshooting(item.file))
        if self.project and item.card and (is_known or self.is_clone):
            item.card["project"] = self.project
        return item

    def _put(self, record: CachedRecord, label: str = "") -> None:
        self.cache.put(record, label)
        if self.limits and self.cache.count > self.limits.records:
            raise too_many(self.limits.records)

    def _add_other(self, path: Path, name: str, kind: left_out.Kind) -> None:
        """Read a file of JSON whatever its name says. If it is none, say how to convert it."""
        try:
            with path.open("rb") as file:
                self._add_file(file, name, path)
        except Refusal as refusal:
            if refusal.code in ("unknown_format", "invalid_encoding") and kind.advice:
                message = f"Pairgora does not read {kind.name}. {kind.advice}"
                raise Refusal(422, "unknown_format", message) from None
            raise

    def _add_zip(self, path: Path) -> None:
        try:
            with ExitStack() as stack:
                listing = list_zip(path, stack, self._unpack)
                readable = [n for n in listing.files if _is_readable(n) and not is_hidden(n)]
                if self.limits and len(readable) > self.limits.records:
                    raise too_many(self.limits.records)
                self._unpack(sum(listing.files[name].size for name in readable))
                tops = {name.partition("/")[0] + "/" for name in readable}
                # A folder that was zipped is read as that folder.
                top = tops.pop() if len(tops) == 1 and not min(tops).startswith(".") else ""
                ignored = git.ignored_by_rules(listing.files, readable)
                listing.files = {name.removeprefix(top): one for name, one in listing.files.items()}
                self._add_all(listing, {name.removeprefix(top) for name in ignored})
        except _BROKEN_ZIP:
            raise Refusal(422, "unreadable", "This zip is damaged; make it again.") from None

    def _unpack(self, size: int) -> None:
        """Count bytes that a zip declares, which is the most that `zipfile` will read."""
        self._unpacked += size
        if self.limits and self._unpacked > self.limits.unpacked_bytes:
            raise past_limit(f"{self.limits.unpacked_bytes // 2**20} MB unpacked")

    def _add_all(self, listing: Listing, ignored: set[str]) -> None:
        self.ignored = sorted(filter(documents.is_note, map(in_utf8, ignored)))
        self.left_out.folders = listing.unopened
        self.left_out.counts[left_out.LINKS] = listing.links
        for name in self._choose(sorted(listing.files), ignored):
            try:
                with listing.files[name].open() as file:
                    self._add_file(cast(io.BufferedReader, file), in_utf8(name))
            except OSError as error:
                problem = Refusal(422, "unreadable", f"This cannot be read: {error.strerror}.")
                self.add_records([Record(self.cache.count + 1, problem, name)])
            except Refusal as refusal:
                if refusal.status == 413 or isinstance(refusal, UnusualZip):
                    raise
                self.warnings.append(f"{name} is left out. {refusal.message}")
        if not (self.cache.count or self.ignored):
            message = "That holds no notes, and no other file that Pairgora imports."
            raise Refusal(422, "no_notes", " ".join([message, *self.left_out.sentences()]))

    def _choose(self, names: list[str], ignored: set[str]) -> list[str]:
        """Return the files to read, and count the others by their kind."""
        kinds = {name: self._reason_to_leave(name, ignored) for name in names}
        chosen = [name for name in names if not kinds[name] and _is_readable(name)]
        pages = list(filter(documents.is_note, chosen))
        # Beside notes, data files are a project's settings and fixtures.
        if not all(map(_FRONT_PAGE.fullmatch, pages)):
            kinds |= dict.fromkeys(set(chosen) - set(pages), left_out.DATA)
            chosen = pages
        others = [name for name in chosen if not _APPLICATION.fullmatch(name)]
        if self._is_repository and not all(map(_FRONT_PAGE.fullmatch, others)):
            kinds |= dict.fromkeys(set(chosen) - set(others), left_out.APPLICATION)
            chosen = others
        for name in set(names) - set(chosen):
            self.left_out.add(name, kinds[name])
        return chosen

    def _reason_to_leave(self, name: str, ignored: set[str]) -> left_out.Kind | None:
        if name in ignored:
            return left_out.IGNORED
        if is_hidden(name):
            return left_out.HIDDEN
        if _GENERATED.search(name):
            return left_out.GENERATED
        is_boilerplate = self.is_clone and _BOILERPLATE.search(name) and not guides.is_guide(name)
        return left_out.BOILERPLATE if is_boilerplate else None

    def _add_file(self, file: io.BufferedReader, name: str, path: Path | None = None) -> None:
        """Cache a file's records. With a `path` it is the whole source, and they omit its name."""
        label, self.current = "" if path else name, name
        if documents.is_note(name):
            number = self.cache.count + 1
            try:
                content = documents.read(file, name)
                exported = is_card_file(content) and card_files.record_of(content)
            except Refusal as refusal:
                self.add_records([Record(number, refusal, name)])
            else:
                if exported:
                    self.add_records([Record(number, exported, name)])
                else:
                    self._put(CachedRecord(notes.__name__, number, name, content))
        elif file.peek(100).startswith(cq.DATABASE_START):
            self.add_records(cq.database_records(file, path), label)
        elif name.lower().endswith(".xml"):
            self.add_records(stackexchange.rows(file), label)
        else:
            self.add_records(_known(read_records(as_text(file))), label)


def _is_readable(name: str) -> bool:
    return documents.is_note(name) or name.lower().endswith(DATA_SUFFIXES)


def _mask(item: Item) -> None:
    masked = map_strings(item.card, mask_secrets)
    if masked != item.card:
        item.card, item.warnings = masked, [*item.warnings, MASKED]


def _source_of(value: dict[str, Any]) -> RecordSource | None:
    return next((source for source in JSON_SOURCES if source.claims(value)), None)


def _known(records: Iterator[Record]) -> Iterator[Record]:
    """Return the records, or refuse a file of an unknown kind once, in place of each line."""
    records = (inner for record in records for inner in _unwrapped(record))
    first = list(islice(records, _FIRST_RECORDS))
    values = [record.value for record in first]
    if values and not any(isinstance(value, dict) and _source_of(value) for value in values):
        kinds = (
            "notes, GitHub issues or discussions, a Stack Exchange Posts.xml, cq units, "
            "arguments of `store` or an export"
        )
        why = f" {values[0].message}" if isinstance(values[0], Refusal) and not values[1:] else ""
        raise Refusal(422, "unknown_format", f"This file is none of these: {kinds}.{why}")
    return chain(first, records)


def _unwrapped(record: Record) -> Iterator[Record]:
    """Yield the records inside an API's reply, where `read_records` did not meet them first."""
    value = record.value
    if isinstance(value, Refusal) and value.code == "invalid_encoding":  # it ends the reading
        raise value
    while isinstance(value, dict) and not _source_of(value):
        names = ("data", "repository", "search", "issues", "issue", "discussions", "discussion")
        inner = next(
            (value[n] for n in (*names, "nodes", "edges", "node", "items") if n in value), 0
        )
        if isinstance(inner, list):
            yield from (Record(record.line, one) for one in inner if isinstance(one, dict))
            return
        value = inner
    yield Record(record.line, value) if isinstance(value, dict) else record


def _sendable(item: Item) -> Item:
    """Drop what JSON or a database cannot hold, and refuse an item too large for a request."""
    try:
        item = Item.model_validate(clean_json(item.to_send()))
        if size_of(item) > MAX_BATCH_BYTES:
            raise too_long()
    except Refusal as refusal:
        file, error = clean_json(item.file), refusal.as_reply()["error"]
        return Item(line=item.line, file=file, key=file, draft=item.draft, error=error)
    return item
