"""Notes in any format: one Card for a note, or one for each entry on a page of many."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from pairgora_client.readers import documents, guides
from pairgora_client.readers.documents import notion
from pairgora_client.readers.files import is_garbled
from pairgora_client.readers.markdown import (
    Entry,
    Properties,
    Section,
    card_of,
    entry_card,
    has_own_text,
    is_template,
    lead_of,
    outline_of,
    plain,
    properties_of,
    take_entries,
    take_title,
    take_topics,
    title_of,
    topic_card,
    with_inline_links,
)
from pairgora_client.readers.private_notes import (
    has_private_name,
    is_marked_private,
    opens_as_private,
)
from pairgora_client.readers.record_cache import CachedRecord, RecordCache
from pairgora_common.errors import Refusal
from pairgora_common.import_items import MASKED, Item, digest_of_words
from pairgora_common.inputs import squeezed
from pairgora_common.jsondata import map_strings
from pairgora_common.secrets.masking import MASK, mask_secrets

# With more text than this beside its entries, a page is a Card too. Less goes with the first.
MAX_PAGE_REST = 1_000
_GARBLED = (
    "Its name in the zip is in an encoding that the zip does not state, such as GBK or Shift JIS"
)


@dataclass
class _Part:
    """One Card of a page."""

    card: dict[str, Any]
    anchor: str = ""


def items(record: CachedRecord, cache: RecordCache) -> Iterator[Item]:
    yield from items_of(record.value, record.file)


def items_of(content: str, name: str) -> list[Item]:
    """Return the items of one note. Each is a draft if the note is private, also a refused one."""
    note = documents.to_markdown(content, name)
    blocks = map_strings(note.properties, mask_secrets)
    properties = properties_of(blocks)
    tags = properties.tags + note.tags
    is_private = (
        has_private_name(name)
        or is_marked_private([*blocks, note.stray_keys], tags)
        or any(map(opens_as_private, (content, note.text)))  # only the first has its comments
    )
    try:
        if not content.strip():
            raise Refusal(422, "invalid_record", "This note is empty; write in it, or remove it.")
        text = mask_secrets(documents.within_limits(note.text))
        found = _items(text, name, properties, tags, str(blocks))
    except Refusal as refusal:
        return [Item(key=name, draft=is_private, error=refusal.as_reply()["error"])]
    first = found[0]
    first.words = digest_of_words([note.written])
    first.warnings += note.warnings
    if is_private:
        first.warnings.append("It is marked as a draft or as private, so it stays private.")
    for item in found:
        item.draft = is_private
        if (text != note.text or blocks != note.properties) and MASK in str(item.card):
            item.warnings.append(MASKED)
    return found


def _items(text: str, name: str, properties: Properties, tags: list[str], keys: str) -> list[Item]:
    path = PurePosixPath(name)
    stem = notion.without_id(path.stem)
    page = outline_of(with_inline_links(text))
    # A guide is no Card itself, and its first heading may be an entry's.
    heading = "" if guides.is_guide(name) else take_title(page, properties.title, stem)
    title, names = _titles(properties.title, heading, stem)
    if is_template(path, title, text, keys):
        return [Item(key=name, skipped="It is a blank template.")]
    if not (has_own_text(text) or properties.description or properties.others):
        return [Item(key=name, skipped="It has no text of its own.")]
    if is_garbled(title) and title == stem:
        message = f"{_GARBLED}, and it has no other title; import the unpacked folder."
        raise Refusal(422, "invalid_encoding", message)

    if guides.is_guide(name):
        entries = take_entries(page, title, stem, is_guide=True)
        parts = _parts_of([(entry, entry_card(entry, "")) for entry in entries])
        if not parts:
            return [Item(key=name, skipped="No entry of it quotes an error or gives a remedy.")]
    else:
        parts = _page_parts(page, title, stem, properties, names)
    found = [
        Item(
            card=part.card
            | {
                "tags": tags,
                "provenance_origin": {"kind": "own_work", "ref": f"{name}#{key}".rstrip("#")},
            },
            key=name,
            part=key,
            link=quote(name, errors="replace") + (part.anchor and f"#{quote(part.anchor)}"),
            author=properties.author,
            licence=properties.licence,
        )
        for key, part in parts.items()
    ]
    if is_garbled(name):
        found[0].warnings.append(f"{_GARBLED}, so it is shown with escapes.")
    return found


def _page_parts(
    page: Section, title: str, stem: str, properties: Properties, names: list[str]
) -> dict[str, _Part]:
    """Return the Cards of a page by their keys. That of the page itself is empty."""
    entries = take_entries(page, title, stem, is_guide=False)
    cards = [(entry, entry_card(entry, title)) for entry in entries]
    cards += [(topic, topic_card(topic, title)) for topic in take_topics(page)]
    parts = _parts_of(cards)
    if not parts or len(page.text) > MAX_PAGE_REST:
        lead = properties.description or ("" if page.text else lead_of(properties.others))
        parts = {"": _Part(card_of(page, title, lead, properties.status))} | parts
        beside = ""
    else:
        beside = "\n\n".join(filter(None, [properties.description, page.text]))
    next(iter(parts.values())).card["form_fields"] |= {
        "about_the_page": beside,
        "also_known_as": ", ".join([*names, *properties.aliases]),
        "properties": properties.others,
    }
    return parts


def _parts_of(cards: list[tuple[Entry, dict[str, Any]]]) -> dict[str, _Part]:
    parts = {}
    anchors: Counter[str] = Counter()
    keys: Counter[str] = Counter()
    for entry, card in cards:
        headed = entry.holder or entry.section
        anchor = headed.anchor or (headed.title and _anchor(headed.title))
        # The key leaves out a heading's number, which changes when an entry is put before it.
        key = _unique(_anchor(title_of(entry.section)), keys)
        parts[key] = _Part(card, anchor if entry.holder else _unique(anchor, anchors))
    return parts


def _titles(declared: str, heading: str, stem: str) -> tuple[str, list[str]]:
    """Return the title, and any other name that the note goes by."""
    if not (declared and heading) or declared.casefold() == heading.casefold():
        return declared or heading or stem, []
    # "Pod Crash Looping" above "PodCrashLooping": the second is what an alert prints.
    if squeezed(declared) == squeezed(heading):
        return heading, [declared]
    return declared, [heading]


def _unique(name: str, used: Counter[str]) -> str:
    """Number a name that was used before, as a page numbers headings that repeat."""
    used[name] += 1
    if used[name] == 1:
        return name
    return _unique(f"{name}-{used[name] - 1}", used)


def _anchor(heading: str) -> str:
    """Return a heading's anchor, as GitHub and most site generators make it."""
    words = unicodedata.normalize("NFC", plain(heading).lower())
    return re.sub(r"[^\w\- ]", "", words).replace(" ", "-") or "section"
