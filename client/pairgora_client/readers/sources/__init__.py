"""One module for each kind of source. To add one, write a `RecordSource` and list it here."""

from collections.abc import Iterable, Iterator
from typing import Any, Protocol

from pairgora_client.readers.record_cache import CachedRecord, RecordCache
from pairgora_client.readers.sources import card_files, cq, github, notes, stackexchange, stored
from pairgora_common.import_items import Item


class Source(Protocol):
    __name__: str

    def items(self, record: CachedRecord, cache: RecordCache) -> Iterator[Item]:
        """What one record stands for. Raises a `Refusal` for a bad one."""


class RecordSource(Source, Protocol):
    """A source whose records are objects, known by their keys."""

    def claims(self, value: dict[str, Any]) -> bool: ...

    def labels(self, value: dict[str, Any]) -> Iterable[str]:
        """Return the labels to cache the record under. An empty one sends it to `items`."""


JSON_SOURCES: tuple[RecordSource, ...] = (card_files, cq, stored, stackexchange, github)
SOURCES: dict[str, Source] = {source.__name__: source for source in JSON_SOURCES}
SOURCES[notes.__name__] = notes
