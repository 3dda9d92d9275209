"""The files of `pairgora export --markdown`, each of which is one Card exactly."""

from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from pairgora_client.readers.private_notes import is_marked_private
from pairgora_client.readers.record_cache import CachedRecord, RecordCache
from pairgora_common.card_file import FORMAT_KEY, read_card, was_edited
from pairgora_common.errors import Refusal
from pairgora_common.import_items import CardLinks, Item

# What `store` takes, and the credit of a Card that was imported once before.
_CONTENT = (
    "card_type title front form_fields symptoms refs tags applies_to project source_kind imported"
)


def record_of(text: str) -> dict[str, Any]:
    return read_card(text) | {"edited": was_edited(text)}


def claims(value: dict[str, Any]) -> bool:
    return FORMAT_KEY in value


def labels(card: dict[str, Any]) -> list[str]:
    if question := card.get("in_response_to"):
        return ["", f"card answering {question}"]
    return ["", f"card {card.get('id')}"]


def items(record: CachedRecord, cache: RecordCache) -> Iterator[Item]:
    """Yield a Card's item. Answers follow their question, which the site must have first."""
    card = record.value
    if not card.get("in_response_to"):
        yield _item(record)
        if next(cache.under(f"card {card.get('id')}")) == record:  # and not a copy of its file
            yield from map(_item, cache.under(f"card answering {card.get('id')}"))
    elif not next(cache.under(f"card {card['in_response_to']}"), None):
        yield _item(record)


def _item(record: CachedRecord) -> Item:
    card, place = record.value, {"line": record.line, "file": record.file}
    # In a file as the site wrote it, the tag "private" names a topic.
    front_matter = card | {"form_fields": ""} if card.get("edited") else {}
    is_private = is_marked_private([front_matter], map(str, front_matter.get("tags") or []))
    try:
        links = CardLinks.model_validate(card)
        return Item.model_validate(
            place
            | {
                "kind": "card_file",
                "card": {key: card[key] for key in _CONTENT.split() if card.get(key)},
                "links": links,
                "key": links.key_for(links.id),
                "universal": True,
                "link": card.get("url", ""),
                "author": card.get("author", ""),
                "draft": is_private,
            }
        )
    except ValidationError as error:
        message = f"`{error.errors()[0]['loc'][0]}` is not as `pairgora export` writes it."
        refusal = Refusal(422, "invalid_record", message)
        return Item.model_validate(place | {"error": refusal.as_reply()["error"]})
