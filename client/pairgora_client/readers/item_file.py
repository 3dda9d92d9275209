"""A source's items, kept on disk between reading and storing, so that memory stays flat."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO

from pairgora_common.import_items import BATCH, Item, in_batches
from pairgora_common.text import compact_json


class ItemFile:
    """JSON Lines in a file. Add all the items first; then read them, one pass at a time."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.count = sum(1 for _ in file)

    def add(self, item: Item) -> None:
        self.file.write(compact_json(item.to_send()).encode() + b"\n")
        self.count += 1

    def __iter__(self) -> Iterator[Item]:
        self.file.seek(0)
        return map(Item.model_validate_json, self.file)


def sample_of(items: Iterable[Item], count: int) -> list[Item]:
    """Return one batch from all over a source of so many items, by which a site recognises it."""
    spread = islice(items, 0, None, count // BATCH + 1)
    return next(in_batches(item for item in spread if item.key and item.card), [])
