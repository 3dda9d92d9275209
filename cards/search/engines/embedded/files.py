"""Every call to tantivy: writing and reading the index in one folder."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from itertools import count
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from cards.search.engines.entries import Filter, IndexEntry, audience_label
from cards.search.engines.interface import MAX_CACHED_AUDIENCES, EngineError

WRITER_BYTES = 32_000_000
_MAX_KEPT_ENTRIES = 10_000  # about 25 MB. Reading one costs more than scoring it
_MAX_KEPT_COUNTS = 20_000
_FEW_TERMS = 32  # these are quicker to look up one by one than to compile into a set
# Each read leaves about 64 KB of the file in this process's memory, until the file is mapped anew.
_READS_FOR_A_MAPPING = 1000


@contextmanager
def engine_errors() -> Iterator[None]:
    """Turn tantivy's failures into `EngineError`.

    It reports a failed disk as ValueError, and a panic as a class that cannot be imported.
    """
    try:
        yield
    except BaseException as error:
        if type(error) is ValueError or type(error).__name__ == "PanicException":
            raise EngineError(str(error)) from error
        raise


def _build_schema() -> tantivy.Schema:
    fields = tantivy.SchemaBuilder()
    fields.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    fields.add_text_field("key", tokenizer_name="raw", index_option="basic")
    fields.add_text_field("labels", tokenizer_name="whitespace", index_option="basic")
    fields.add_float_field("length", fast=True)
    fields.add_bytes_field("entry", stored=True)
    return fields.build()


_SCHEMA = _build_schema()


class Writer:
    def __init__(self, writer: tantivy.IndexWriter) -> None:
        self._writer = writer

    def add(self, entry: IndexEntry) -> None:
        document = tantivy.Document()
        document.add_text("terms", entry.text)
        document.add_text("key", entry.key)
        document.add_text("labels", " ".join(entry.labels))
        document.add_float("length", entry.length)
        document.add_bytes("entry", entry.pack())
        self._writer.add_document(document)

    def remove(self, key: str) -> None:
        self._writer.delete_documents_by_term("key", key)


@contextmanager
def writing_to(folder: Path) -> Iterator[Writer]:
    """Change the index in `folder`, or start one. Afterwards no thread touches its files."""
    with engine_errors():
        index = tantivy.Index(_SCHEMA, str(folder))
        index.config_reader("manual")
        writer = index.writer(WRITER_BYTES, 1)
        try:
            yield Writer(writer)
            writer.commit()
        finally:
            writer.wait_merging_threads()


class Reader:
    """The `interface.Index` in a folder that never changes."""

    @engine_errors()
    def __init__(self, folder: Path, previous: "Reader | None" = None) -> None:
        self._folder, self._searcher = folder, _open(folder)
        self._documents, self._reads = _open(folder), count(1)
        self._totals = lru_cache(MAX_CACHED_AUDIENCES)(partial(_totals, self._searcher))
        self._count = lru_cache(_MAX_KEPT_COUNTS)(partial(self._searcher.doc_freq, "terms"))
        # A segment's entries never change, so the next snapshot reuses the cached ones.
        kept = previous._kept if previous else {}
        segments = json.loads((folder / "meta.json").read_bytes())["segments"]
        names = [segment["segment_id"] for segment in segments]  # in the searcher's order
        self._kept: dict[str, dict[int, IndexEntry]] = {name: kept.get(name, {}) for name in names}

    def totals(self, audience: str) -> tuple[int, float]:
        return self._totals(audience)

    @engine_errors()
    def count(self, terms: Sequence[str]) -> list[int]:
        return list(map(self._count, terms))

    @engine_errors()
    def has_label(self, label: str) -> bool:
        return self._searcher.doc_freq("labels", label) > 0

    def best(self, boosts: dict[str, float], labels: Filter, limit: int) -> list[IndexEntry]:
        clauses = [
            (Occur.Should, Query.boost_query(Query.term_query(_SCHEMA, "terms", term, "freq"), by))
            for term, by in boosts.items()
        ]
        return self._entries(Query.boolean_query(clauses), labels, limit)

    def holding_any(self, terms: Sequence[str], limit: int) -> list[IndexEntry]:
        return self._entries(_any("terms", terms), (), limit)

    def by_key(self, keys: Collection[str], labels: Filter = ()) -> list[IndexEntry]:
        return self._entries(_any("key", list(keys)), labels, len(keys)) if keys else []

    @engine_errors()
    def _entries(self, query: Query, labels: Filter, limit: int) -> list[IndexEntry]:
        if labels:
            filters = [Query.const_score_query(_any("labels", list(one)), 0.0) for one in labels]
            query = Query.boolean_query([(Occur.Must, part) for part in (query, *filters)])
        hits = self._searcher.search(query, limit, count=False).hits
        kept = list(self._kept.values())
        if sum(map(len, kept)) > _MAX_KEPT_ENTRIES:
            for segment in kept:
                segment.clear()
        return [kept[at.segment_ord].get(at.doc) or self._read(at, kept) for _, at in hits]

    def _read(self, at: tantivy.DocAddress, kept: list[dict[int, IndexEntry]]) -> IndexEntry:
        if next(self._reads) % _READS_FOR_A_MAPPING == 0:
            with suppress(ValueError):  # a later snapshot has replaced the folder
                self._documents = _open(self._folder)
        entry = kept[at.segment_ord][at.doc] = IndexEntry.unpack(
            self._documents.doc(at)["entry"][0]
        )
        return entry


def _open(folder: Path) -> tantivy.Searcher:
    index = tantivy.Index.open(str(folder))
    index.config_reader("manual")
    return index.searcher()


@engine_errors()
def _totals(searcher: tantivy.Searcher, audience: str) -> tuple[int, float]:
    wanted = {"lengths": {"stats": {"field": "length"}}}
    found = searcher.aggregate(_any("labels", [audience_label(audience)]), wanted)["lengths"]
    return int(found["count"]), found["sum"] or 0.0


def _any(field: str, values: Sequence[str]) -> Query:
    if len(values) > _FEW_TERMS:
        return Query.term_set_query(_SCHEMA, field, values)
    terms = [Query.term_query(_SCHEMA, field, value, "basic") for value in values]
    return Query.const_score_query(Query.boolean_query([(Occur.Should, one) for one in terms]), 1.0)
