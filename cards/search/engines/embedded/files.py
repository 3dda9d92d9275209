"""All that touches tantivy: writing and reading the index in one folder."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from cards.search.engines.entries import Entry, Filter, audience_label
from cards.search.engines.interface import MAX_CACHED_AUDIENCES, EngineError

WRITER_BYTES = 32_000_000
_MAX_CACHED_ENTRIES = 4000  # reading one costs more than scoring it


@contextmanager
def engine_errors() -> Iterator[None]:
    """tantivy reports a failed disk as ValueError, and a panic as a class that has no name here."""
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

    def add(self, entry: Entry) -> None:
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
    def __init__(self, folder: Path) -> None:
        index = tantivy.Index.open(str(folder))
        index.config_reader("manual")
        self._searcher = index.searcher()
        self._totals = lru_cache(MAX_CACHED_AUDIENCES)(partial(_totals, self._searcher))
        self._entry = lru_cache(_MAX_CACHED_ENTRIES)(partial(_entry, self._searcher))

    def totals(self, audience: str) -> tuple[int, float]:
        return self._totals(audience)

    @engine_errors()
    def count(self, terms: Sequence[str]) -> list[int]:
        count = self._searcher.doc_freq
        return [count("terms", term) for term in terms]

    @engine_errors()
    def has_label(self, label: str) -> bool:
        return self._searcher.doc_freq("labels", label) > 0

    def best(self, boosts: dict[str, float], labels: Filter, limit: int) -> list[Entry]:
        clauses = [
            (Occur.Should, Query.boost_query(Query.term_query(_SCHEMA, "terms", term, "freq"), by))
            for term, by in boosts.items()
        ]
        return self._entries(Query.boolean_query(clauses), labels, limit)

    def holding_any(self, terms: Sequence[str], limit: int) -> list[Entry]:
        return self._entries(_any("terms", terms), (), limit)

    def by_key(self, keys: Collection[str], labels: Filter = ()) -> list[Entry]:
        return self._entries(_any("key", list(keys)), labels, len(keys)) if keys else []

    @engine_errors()
    def _entries(self, query: Query, labels: Filter, limit: int) -> list[Entry]:
        if labels:
            filters = [Query.const_score_query(_any("labels", list(one)), 0.0) for one in labels]
            query = Query.boolean_query([(Occur.Must, part) for part in (query, *filters)])
        hits = self._searcher.search(query, limit, count=False).hits
        return [self._entry(address.segment_ord, address.doc) for _, address in hits]


def _entry(searcher: tantivy.Searcher, segment: int, number: int) -> Entry:
    return Entry.unpack(searcher.doc(tantivy.DocAddress(segment, number))["entry"][0])


@engine_errors()
def _totals(searcher: tantivy.Searcher, audience: str) -> tuple[int, float]:
    wanted = {"lengths": {"stats": {"field": "length"}}}
    found = searcher.aggregate(_any("labels", [audience_label(audience)]), wanted)["lengths"]
    return int(found["count"]), found["sum"] or 0.0


def _any(field: str, values: Sequence[str]) -> Query:
    if len(values) == 1:
        return Query.term_query(_SCHEMA, field, values[0], "basic")
    return Query.term_set_query(_SCHEMA, field, values)
