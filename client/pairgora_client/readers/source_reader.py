"""From a file, a folder or a zip to items. No Django is needed."""

import io
import stat
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import Any, Self, cast

from pairgora_client.readers.json_records import Record, as_text, read_records, too_long
from pairgora_client.readers.record_cache import CachedRecord, RecordCache
from pairgora_client.readers.sources import (
    JSON_SOURCES,
    SOURCES,
    RecordSource,
    cq,
    notes,
    stackexchange,
    stored,
)
from pairgora_common.errors import Refusal
from pairgora_common.import_items import MAX_BATCH_BYTES, NOTE_SUFFIXES, Item, size_of
from pairgora_common.jsondata import clean_json

DATA_SUFFIXES = (".json", ".jsonl", ".ndjson", ".xml", ".db", ".sqlite")
_FIRST_RECORDS = 50  # if none of these is of a known kind, the file is not
_NOT_THE_USERS = ("node_modules", "__MACOSX")
_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError)
_DOS, _UTF8_NAME = 0, 0x800  # a zip member's system, and a flag


@dataclass(frozen=True)
class Limits:
    """On an upload. A command reads any amount."""

    unpacked_bytes: int
    records: int
    seconds: float = 45


class SourceReader:
    """All of a source, read and ready: iterate it for items, inside `with`."""

    def __init__(self, limits: Limits | None = None) -> None:
        self.cache = RecordCache()
        self.limits = limits
        self.started = time.monotonic()
        self.done = 0  # of `cache.count` records
        self.warnings: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cache.close()

    def add(self, path: Path, name: str = "") -> None:
        """Raises one `Refusal` if it cannot be imported at all. `name` is an upload's own."""
        name = name or path.name
        if path.is_dir():
            self._add_all({one: partial((path / one).open, "rb") for one in files_in(path)})
        elif name.lower().endswith(".zip"):
            self._add_zip(path)
        else:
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
            yield from map(_sendable, self._items_of(record))
            self.done += 1
            if self.limits and time.monotonic() - self.started > self.limits.seconds:
                raise _past(f"{self.limits.seconds:.0f} seconds to read")

    def _items_of(self, record: CachedRecord) -> Iterator[Item]:
        place: dict[str, Any] = {"line": record.line, "file": record.file}
        if not record.source:
            yield Item(**place, key=record.file, error=record.value)
            return
        try:
            for item in SOURCES[record.source].items(record, self.cache):
                yield item if item.line else item.model_copy(update=place)
        except Refusal as refusal:
            yield Item(**place, key=record.file, error=refusal.as_reply()["error"])

    def _put(self, record: CachedRecord, label: str = "") -> None:
        self.cache.put(record, label)
        if self.limits and self.cache.count > self.limits.records:
            raise too_many(self.limits.records)

    def _add_zip(self, path: Path) -> None:
        """Nothing is unpacked to disk, so a member's name is only ever a label."""
        try:
            with zipfile.ZipFile(path) as archive:
                members = {
                    name: member
                    for member in archive.infolist()
                    if _is_wanted(name := _plain_name(member))
                    and not (member.is_dir() or stat.S_ISLNK(member.external_attr >> 16))
                }
                self._check_zip(members.values())
                tops = {name.partition("/")[0] + "/" for name in members}
                top = tops.pop() if len(tops) == 1 else ""  # as when a folder was zipped
                self._add_all(
                    {
                        name.removeprefix(top): partial(archive.open, members[name])
                        for name in sorted(members)
                    }
                )
        except _BROKEN_ZIP:
            raise Refusal(422, "unreadable", "This zip is damaged; make it again.") from None

    def _check_zip(self, members: Iterable[zipfile.ZipInfo]) -> None:
        unpacked = 0  # `zipfile` reads no more of a member than the size that it declares
        for count, member in enumerate(members, 1):
            unpacked += member.file_size
            is_encrypted = member.flag_bits & 1
            if is_encrypted or member.compress_type not in (
                zipfile.ZIP_STORED,
                zipfile.ZIP_DEFLATED,
            ):
                message = "This zip has a password or an unusual compression; make a plain one."
                raise Refusal(422, "unreadable", message)
            if self.limits and count > self.limits.records:
                raise too_many(self.limits.records)
            if self.limits and unpacked > self.limits.unpacked_bytes:
                raise _past(f"{self.limits.unpacked_bytes // 2**20} MB unpacked")

    def _add_all(self, openers: dict[str, Any]) -> None:
        """Beside notes, data files are a project's settings and fixtures, and are left alone."""
        pages = [name for name in openers if name.lower().endswith(NOTE_SUFFIXES)]
        has_notes = any(name.lower() != "readme.md" for name in pages)
        for name in pages if has_notes else openers:
            try:
                with openers[name]() as file:
                    self._add_file(cast(io.BufferedReader, file), name)
            except OSError as error:
                problem = Refusal(422, "unreadable", f"This cannot be read: {error.strerror}.")
                self.add_records([Record(self.cache.count + 1, problem, name)])
            except Refusal as refusal:
                if refusal.status == 413:
                    raise
                self.warnings.append(f"{name} is left out. {refusal.message}")
        if has_notes and (others := len(openers) - len(pages)):
            self.warnings.append(
                f"Only Markdown notes are read here. JSON, XML and database files beside them "
                f"({others:,}) are left out; import each by itself."
            )
        if not self.cache.count:
            message = "That holds no Markdown notes, and no other file that Pairgora imports."
            raise Refusal(422, "no_notes", message)

    def _add_file(self, file: io.BufferedReader, name: str, path: Path | None = None) -> None:
        """With a `path` the file is the whole source, and its records need not name it."""
        label = "" if path else name
        if name.lower().endswith(NOTE_SUFFIXES):
            number = self.cache.count + 1
            try:
                self._put(CachedRecord(notes.__name__, number, name, notes.text_of(file)))
            except Refusal as refusal:
                self.add_records([Record(number, refusal, name)])
        elif file.peek(100).startswith(cq.DATABASE_START):
            self.add_records(cq.database_records(file, path), label)
        elif name.lower().endswith(".xml"):
            self.add_records(stackexchange.rows(file), label)
        else:
            self.add_records(_known(read_records(as_text(file))), label)


def files_in(folder: Path) -> list[str]:
    """In a fixed order, without hidden folders (an editor's trash) or links that lead out."""
    root = folder.resolve()
    named = ((found.relative_to(folder).as_posix(), found) for found in folder.rglob("*"))
    return sorted(
        name
        for name, found in named
        if _is_wanted(name) and found.is_file() and found.resolve().is_relative_to(root)
    )


def too_many(limit: int) -> Refusal:
    return _past(f"{limit:,} files or records")


def _past(limit: str) -> Refusal:
    return Refusal(413, "too_large", f"This is over the limit of {limit}; use `pairgora import`.")


def _is_wanted(name: str) -> bool:
    is_hidden = any(part.startswith(".") or part in _NOT_THE_USERS for part in name.split("/"))
    return name.lower().endswith(NOTE_SUFFIXES + DATA_SUFFIXES) and not is_hidden


def _plain_name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if member.create_system != _DOS and not member.flag_bits & _UTF8_NAME:
        # macOS writes UTF-8 without the flag.
        name = member.orig_filename.encode("cp437").decode(errors="replace")
    parts = PurePosixPath(name.replace("\\", "/")).parts
    return "/".join(part for part in parts if part.strip("./"))


def _source_of(value: dict[str, Any]) -> RecordSource | None:
    return next((source for source in JSON_SOURCES if source.claims(value)), None)


def _known(records: Iterator[Record]) -> Iterator[Record]:
    """Refuses a file of an unknown kind once, in place of each of its lines."""
    records = (inner for record in records for inner in _unwrapped(record))
    first = list(islice(records, _FIRST_RECORDS))
    values = [record.value for record in first]
    if values and not any(isinstance(value, dict) and _source_of(value) for value in values):
        kinds = (
            "Markdown notes, GitHub issues or discussions, a Stack Exchange Posts.xml, cq units, "
            "arguments of `store` or an export"
        )
        why = f" {values[0].message}" if isinstance(values[0], Refusal) and not values[1:] else ""
        raise Refusal(422, "unknown_format", f"This file is none of these: {kinds}.{why}")
    return chain(first, records)


def _unwrapped(record: Record) -> Iterator[Record]:
    """The records inside an API's reply, where `read_records` did not meet them first."""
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
    """Free of what JSON or a database cannot hold, and small enough for a request."""
    try:
        item = Item.model_validate(clean_json(item.to_send()))
        if size_of(item) > MAX_BATCH_BYTES:
            raise too_long()
    except Refusal as refusal:
        file, error = clean_json(item.file), refusal.as_reply()["error"]
        return Item(line=item.line, file=file, key=file, error=error)
    return item
