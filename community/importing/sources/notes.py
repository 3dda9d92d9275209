"""Markdown and MDX notes: one Card for a note, or one for each problem on a page of many."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath
from urllib.parse import quote

from community.importing.files import as_text, not_text, too_long
from community.importing.items import Item, digest_of_words
from community.importing.markdown import (
    card_of,
    cleaned,
    entry_card,
    lead_of,
    outline_of,
    plain,
    split_front_matter,
    take_entries,
    take_title,
)
from community.importing.shelf import Shelf, Shelved
from core.errors import Refusal
from core.inputs import squeezed
from core.jsondata import MAX_BODY_BYTES
from core.text import clean_text

# With more text than this beside its problems, a page is a Card too. Less goes with the first.
MAX_PAGE_REST = 1_000


def text_of(file: io.BufferedReader) -> str:
    try:
        text = as_text(file).read(MAX_BODY_BYTES)
    except UnicodeError:
        raise not_text() from None
    if len(text) >= MAX_BODY_BYTES:
        raise too_long()
    return text


def items(record: Shelved, shelf: Shelf) -> Iterator[Item]:
    yield from items_of(record.value, record.file)


def items_of(text: str, name: str, *, split: bool = True) -> list[Item]:
    path = PurePosixPath(name)
    properties, body = split_front_matter(clean_text(text))
    note = cleaned(body, is_mdx=path.suffix.lower() == ".mdx")
    if not (note.text.strip() or properties.description or properties.others):
        if not text.strip():
            raise Refusal(422, "invalid_record", "This note is empty; write in it, or remove it.")
        return [Item(skipped="It has no text of its own.")]
    page = outline_of(note.text)
    title, names = _titles(properties.title, take_title(page, properties.title), path.stem)
    entries = take_entries(page, title) if split else []

    cards = {}
    anchors: Counter[str] = Counter()
    for entry, groups in entries:
        anchor = entry.anchor or _anchor(entry.title)
        part = f"{anchor}-{anchors[anchor]}" if anchors[anchor] else anchor
        anchors[anchor] += 1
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
            link=quote(name, errors="replace") + (f"#{quote(part)}" if part else ""),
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


def _anchor(heading: str) -> str:
    """As GitHub and most site generators make it."""
    return re.sub(r"[^\w\- ]", "", plain(heading).lower()).replace(" ", "-") or "section"
