"""Pairgora's own records: the arguments of `store`, and the lines of an export."""

from collections.abc import Iterator
from typing import Any

from pairgora_client.readers.record_cache import CachedRecord, RecordCache
from pairgora_common.errors import Refusal
from pairgora_common.export_format import CALL_ONLY, EXPORT_VERSION
from pairgora_common.import_items import Item


def claims(value: dict[str, Any]) -> bool:
    return bool(value.keys() & {"card_type", "front", "form_fields", "record"})


def labels(value: dict[str, Any]) -> list[str]:
    """Pass on a Card, and skip an export's other records, which belong to the other site."""
    kind = value.get("record")
    if kind == "export" and value.get("version") not in range(1, EXPORT_VERSION + 1):
        message = "This export is from a newer Pairgora; upgrade this site to import it."
        raise Refusal(422, "unknown_version", message)
    return [""] if "front" in value or kind in (None, "card") else []


def items(record: CachedRecord, cache: RecordCache) -> Iterator[Item]:
    card = {key: value for key, value in record.value.items() if key not in CALL_ONLY}
    if card.get("record") == "card":
        yield Item(kind="exported", card=card, key=str(card.get("id")).lower(), universal=True)
    else:
        yield Item(kind="arguments", card=card)
