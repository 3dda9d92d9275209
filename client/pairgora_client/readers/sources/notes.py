"""Markdown and MDX notes: one Card for a note, or one for each problem on a page of many."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath
from urllib.parse import quote

from pairgora_client.readers.json_records import as_text, not_text, too_long
from pairgora_client.readers.markdown import (
    card_of,
    cleaned,
    entry_card,
    lead_of,
    outline_of,
    plain,
    split_front_matter,
    take_entries,
    take_title,
    title_of,
)
from pairgora_client.readers.record_cache import CachedRecord, RecordCache
from pairgora_common.errors import Refusal
from pairgora_common.import_items import Item, digest_of_words
from pairgora_common.inputs import squeezed
from pairgora_common.jsondata import MAX_BODY_BYTES
from pairgora_common.text import clean_text

# With more text than this beside its problems, a page is a Card too. Less goes with the first.
MAX_PAGE_REST = 1_000
MAX_LINES = 20_000


def text_of(file: io.BufferedReader) -> str:
    try:
        text = as_text(file).read(MAX_BODY_BYTES)
    except UnicodeError:
        raise not_text() from None
    if len(text) >= MAX_BODY_BYTES:
        raise too_long()
    if text.count("\n") > MAX_LINES:
        raise Refusal(413, "too_large", f"This note is over {MAX_LINES:,} lines; split it.")
    return text


def items(record: CachedRecord, cache: RecordCache) -> Iterator[Item]:
    yield from items_of(record.value, record.file)


def items_of(text: str, name: str) -> list[Item]:
    path = PurePosixPath(name)
    properties, body = split_front_matter(clean_text(text))
    note = cleaned(body, is_mdx=path.suffix.lower() == ".mdx")
    if not (note.text.strip() or properties.description or properties.others):
        if not text.strip():
            raise Refusal(422, "invalid_record", "This note is empty; write in it, or remove it.")
        return [Item(skipped="It has no text of its own.")]
    page = outline_of(note.text)
    title, names = _titles(
        properties.title, take_title(page, properties.title, path.stem), path.stem
    )
    entries = take_entries(page, title, path.stem)

    cards = {}
    links: dict[str, str] = {}
    anchors: Counter[str] = Counter()
    parts: Counter[str] = Counter()
    for entry, groups in entries:
        anchor = entry.anchor or _anchor(entry.title)
        # The key leaves out a heading's number, which changes when an entry is put before it.
        part = _unique(_anchor(title_of(entry)), parts)
        links[part] = f"#{quote(_unique(anchor, anchors))}"
        cards[part] = entry_card(entry, " › ".join([title, *groups]))
    if not entries or len(page.text) > MAX_PAGE_REST:
        lead = properties.description or ("" if page.text else lead_of(properties.others))
        cards = {"": card_of(page, title, lead, properties.status)} | cards
        beside = ""
    else:
        beside = "\n\n".join(filter(None, [properties.description, page.text]))
    next(iter(cards.values()))["form_fields"] |= {
        "about_the_page": beside,
        "also_known_as": ", ".join([*names, *properties.aliases]),
        "properties": properties.others,
    }

    is_draft = properties.draft or "_drafts" in path.parts
    warnings = properties.warnings + note.warnings
    if is_draft:
        warnings.append("It is marked as a draft, so it stays private.")
    found = [
        Item(
            card=card
            | {
                "form_fields": page.with_definitions(card["form_fields"]),
                "tags": properties.tags + note.tags,
                "provenance_origin": {"kind": "own_work", "ref": f"{name}#{part}".rstrip("#")},
            },
            key=name,
            part=part,
            link=quote(name, errors="replace") + links.get(part, ""),
            author=properties.author,
            licence=properties.licence,
            draft=is_draft,
        )
        for part, card in cards.items()
    ]
    found[0].warnings, found[0].words = warnings, digest_of_words([body])
    return found


def _titles(declared: str, heading: str, stem: str) -> tuple[str, list[str]]:
    """The title, and the other name that the note goes by."""
    if not (declared and heading) or declared.casefold() == heading.casefold():
        return declared or heading or stem, []
    # "Pod Crash Looping" above "PodCrashLooping": the second is what an alert prints.
    if squeezed(declared) == squeezed(heading):
        return heading, [declared]
    return declared, [heading]


def _unique(name: str, used: Counter[str]) -> str:
    """As a page numbers headings that repeat."""
    used[name] += 1
    if used[name] == 1:
        return name
    return _unique(f"{name}-{used[name] - 1}", used)


def _anchor(heading: str) -> str:
    """As GitHub and most site generators make it."""
    return re.sub(r"[^\w\- ]", "", plain(heading).lower()).replace(" ", "-") or "section"
