"""Every call to OpenSearch. An alias names the index that is in use."""

import logging
import re
import uuid
from base64 import b64decode, b64encode
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from opensearchpy import NotFoundError, OpenSearch, OpenSearchException, helpers
from pydantic import AliasChoices, BaseModel, Field

from cards.search.engines.change_log import IndexUnusable, LogPosition
from cards.search.engines.entries import FORMAT, Filter, IndexEntry, audience_label
from cards.search.engines.interface import MAX_CACHED_AUDIENCES, EngineError
from core.batches import slices

Json = dict[str, Any]

# The client would log every request, and a traceback for each failure that is reported here anyway.
for _name in "opensearch", "opensearchpy.trace":
    logging.getLogger(_name).setLevel(logging.ERROR)

READ_SECONDS, WRITE_SECONDS = 5, 120
_CONNECTIONS = 16
_MAX_HITS = 5000  # of one search; OpenSearch allows twice as many
_PROGRESS = "progress"  # the id of the one document that is no entry
_DEFINITION = {
    # One shard, because scores rest on exact counts of terms. Each further node holds a copy.
    "settings": {"number_of_shards": 1, "auto_expand_replicas": "0-all"},
    "mappings": {
        "dynamic": False,
        "_source": {"excludes": ["terms", "labels", "length"]},
        "properties": {
            "terms": {"type": "text", "analyzer": "whitespace", "index_options": "freqs"},
            "labels": {"type": "keyword", "doc_values": False},
            "length": {"type": "double", "index": False},
        },
    },
}


class Progress(BaseModel):
    """How far an index has followed the change log."""

    format: int = FORMAT
    # Earlier releases stored it as "mark".
    position: LogPosition = Field(validation_alias=AliasChoices("position", "mark"))
    written_at: float


@contextmanager
def _engine_errors() -> Iterator[None]:
    try:
        yield
    except NotFoundError as error:
        raise IndexUnusable("there is none") from error
    except OpenSearchException as error:
        # Without its details, which may repeat the request.
        raise EngineError(f"OpenSearch: {type(error).__name__} {error.args[0]}") from error


class Cluster:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self.alias = parts.path.strip("/") or "pairgora"
        credentials = unquote(parts.username or ""), unquote(parts.password or "")
        self.client = OpenSearch(
            [f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"],
            http_auth=credentials if parts.username else None,
            verify_certs=True,
            ca_certs=parse_qs(parts.query).get("ca", [None])[0],
            timeout=READ_SECONDS,
            max_retries=1,  # a kept connection may have been closed meanwhile
            pool_maxsize=_CONNECTIONS,
        )

    @_engine_errors()
    def search(self, body: Json) -> Json:
        found: Json = self.client.search(
            index=self.alias, body=body, allow_partial_search_results=False
        )
        return found

    def progress(self) -> Progress:
        """Read how far the index has got, by a search, so that all it covers is searchable."""
        hits = self.search({"query": {"ids": {"values": [_PROGRESS]}}})["hits"]["hits"]
        if not hits or hits[0]["_source"].get("format") != FORMAT:
            raise IndexUnusable("it is unfinished, or has another format")
        return Progress.model_validate(hits[0]["_source"])

    @_engine_errors()
    def write(self, index: str, entries: Iterable[tuple[str, IndexEntry | None]]) -> None:
        """Store each entry under its key, or remove the one that is there."""
        actions = (
            {"_id": key, "_source": _document(entry)}
            if entry
            else {"_id": key, "_op_type": "delete"}
            for key, entry in entries
        )
        # Left to raise, the helper would give up at an item's first 429 and not send it again.
        retries = {"raise_on_error": False, "max_retries": 5, "initial_backoff": 1}
        options: Json = {"yield_ok": False, **retries, **self._into(index)}
        for _, failure in helpers.streaming_bulk(self.client, actions, **options):
            (answer,) = failure.values()
            if answer["status"] != 404:  # an entry that was removed already
                raise EngineError(f"OpenSearch: {answer['status']} for an entry")

    @_engine_errors()
    def record_progress(self, index: str, progress: Progress) -> None:
        self.client.indices.refresh(index=index, request_timeout=WRITE_SECONDS)
        body = progress.model_dump()
        self.client.index(id=_PROGRESS, body=body, refresh=True, **self._into(index))

    @_engine_errors()
    def create_index(self) -> str:
        """Create an empty index, and delete those that a broken rebuild left behind."""
        for name, about in self._indexes().items():
            if self.alias not in about["aliases"]:
                self.client.indices.delete(index=name, request_timeout=WRITE_SECONDS)
        name = f"{self.alias}-{uuid.uuid4().hex}"
        self.client.indices.create(index=name, body=_DEFINITION, request_timeout=WRITE_SECONDS)
        return name

    @_engine_errors()
    def swap_in(self, index: str) -> None:
        """Point the alias at `index` and delete the old one, in one step."""
        old = ({"remove_index": {"index": name}} for name in self._indexes() if name != index)
        actions = [{"add": {"index": index, "alias": self.alias}}, *old]
        self.client.indices.update_aliases(body={"actions": actions}, request_timeout=WRITE_SECONDS)

    def _indexes(self) -> Json:
        found: Json = self.client.indices.get_alias(index=f"{self.alias}-*")
        ours = re.compile(re.escape(self.alias) + "-[0-9a-f]{32}")
        return {name: about for name, about in found.items() if ours.fullmatch(name)}

    def _into(self, index: str) -> Json:
        # A write to a deleted alias must fail, and not start an index under its name.
        return {
            "index": index,
            "require_alias": index == self.alias,
            "request_timeout": WRITE_SECONDS,
        }


class Reader:
    """The `interface.Index` behind the alias. It asks for each total once."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._totals = lru_cache(MAX_CACHED_AUDIENCES)(self._ask_totals)

    def totals(self, audience: str) -> tuple[int, float]:
        return self._totals(audience_label(audience))

    def has_label(self, label: str) -> bool:
        return self._totals(label)[0] > 0

    @_engine_errors()
    def count(self, terms: Sequence[str]) -> list[int]:
        # Asking for the term vectors of a made-up document counts all terms in one call.
        asked = {"term_statistics": True, "field_statistics": False}
        asked |= {"positions": False, "offsets": False, "payloads": False}
        body = {"doc": {"terms": " ".join(terms)}, "fields": ["terms"], **asked}
        reply = self._cluster.client.termvectors(
            index=self._cluster.alias, body=body, realtime=False
        )
        found = reply.get("term_vectors", {}).get("terms", {}).get("terms", {})
        return [found.get(term, {}).get("doc_freq", 0) for term in terms]

    def best(self, boosts: dict[str, float], labels: Filter, limit: int) -> list[IndexEntry]:
        clauses = [{"term": {"terms": {"value": term, "boost": by}}} for term, by in boosts.items()]
        return self._entries({"bool": {"should": clauses}}, labels, limit)

    def holding_any(self, terms: Sequence[str], limit: int) -> list[IndexEntry]:
        return self._entries({"terms": {"terms": list(terms)}}, (), limit)

    def by_key(self, keys: Collection[str], labels: Filter = ()) -> list[IndexEntry]:
        found = []
        for some in slices(list(keys), _MAX_HITS):
            found += self._entries({"ids": {"values": some}}, labels, len(some))
        return found

    def _entries(self, query: Json, labels: Filter, limit: int) -> list[IndexEntry]:
        filters = [{"terms": {"labels": list(one)}} for one in labels]
        query = {"bool": {"must": query, "filter": filters}}
        found = self._cluster.search({"query": query, "size": limit, "track_total_hits": False})
        return [
            IndexEntry.unpack(b64decode(hit["_source"]["entry"])) for hit in found["hits"]["hits"]
        ]

    def _ask_totals(self, label: str) -> tuple[int, float]:
        wanted = {"lengths": {"stats": {"field": "length"}}}
        body = {"query": {"term": {"labels": label}}, "size": 0, "aggs": wanted}
        found = self._cluster.search(body)["aggregations"]["lengths"]
        return found["count"], found["sum"]


def _document(entry: IndexEntry) -> Json:
    return {
        "terms": entry.text,
        "labels": list(entry.labels),
        "length": entry.length,
        "entry": b64encode(entry.pack()).decode(),
    }
