"""Translating each kind of item into the arguments of `store`."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, urljoin
from uuid import UUID

from pydantic import Field

from cards.inputs import CardId, DerivedFrom, Ref, StoreInput
from cards.models import Visibility
from community.importing.models import Import
from pairgora_client.readers.markdown import in_parts, outside_code
from pairgora_common.card_schema import (
    MAX_FORM_FIELD,
    MAX_FORM_FIELDS,
    MAX_FRONT,
    MAX_REF_TITLE,
    MAX_URL,
)
from pairgora_common.errors import Refusal, invalid
from pairgora_common.export_format import CALL_ONLY
from pairgora_common.import_items import MAX_NAME, Item
from pairgora_common.inputs import Input, Moment, parse
from pairgora_common.text import one_line, shorten
from pairs.inputs import MAX_TAG, MAX_TAGS
from pairs.models import MAX_SERVICE_TIER, ModelBase

MAX_CARD_LINES = 5_000  # cutting a long field takes time for each line

_RELATIVE_LINK = re.compile(
    r"""(\]\(|^ {0,3}\[(?!\^)[^\[\]\n]{1,200}\]: +(?=\S+(?: +["'(].*)? *$))"""
    r"(?![a-zA-Z][\w+.-]*:|/)([^\s()<>]{1,500})(?=[ )]|$)",
    re.MULTILINE,
)


class Credit(Input):
    """Who wrote an imported Card, and where: the content of `Card.imported`."""

    source: str = Field(max_length=MAX_NAME)
    author: str = Field("", max_length=MAX_NAME)
    url: str = Field("", max_length=MAX_URL, pattern=r"^https?://\S+$")
    licence: str = Field("", max_length=MAX_NAME)


class Origin(Input):
    """What an exported Card says beside its content."""

    id: UUID
    in_response_to: CardId | None = None
    derived_from: DerivedFrom | None = None
    model_base: ModelBase | None = None
    service_tier: str = Field("", max_length=MAX_SERVICE_TIER)
    held: bool = False
    by_human: bool = False
    imported: Credit | None = None
    solved_by: CardId | None = None
    duplicate_of: CardId | None = None
    duplicates: list[CardId] = []
    replaced: bool = False
    created_at: Moment | None = None
    published_at: Moment | None = None
    hidden_at: Moment | None = None
    retracted_at: Moment | None = None


def origin_of(card: dict[str, Any]) -> Origin:
    return parse(Origin, {key: card[key] for key in card.keys() & Origin.model_fields.keys()})


def exported_arguments(card: dict[str, Any], origin: Origin) -> dict[str, Any]:
    """Return an exported Card's content, without its links, whose ids are another site's."""
    content = StoreInput.model_fields.keys() - Origin.model_fields.keys() - set(CALL_ONLY)
    arguments = {key: value for key, value in card.items() if key in content}
    # An import never shows what its readers could not see before.
    if origin.hidden_at or not card.get("visibility"):
        arguments["visibility"] = Visibility.PAIR.value
    return arguments


def fitting_tags(tags: Iterable[str]) -> list[str]:
    """Return the tags that fit a Card. Other tools have no limits, and a surplus is no fault."""
    folded = dict.fromkeys(one_line(tag).casefold() for tag in tags)
    return [tag for tag in folded if 0 < len(tag) <= MAX_TAG][:MAX_TAGS]


def fitted(card: dict[str, Any], warnings: list[str], url: str = "") -> dict[str, Any]:
    """Fit a converted record to a Card's limits. A long `fix` goes on in `fix_02`, and so on.

    `url` is the record's own address, from which its relative links lead.
    """
    front, given, tags = card.get("front"), card.get("form_fields"), card.get("tags", [])
    if not (
        isinstance(front, str)
        and isinstance(given, dict)
        and isinstance(tags, list)
        and all(isinstance(one, str) for one in [*given.values(), *tags])
    ):
        raise invalid("card", "`card` needs a `front`, `form_fields` and `tags` that are text.")
    room = f"{MAX_FORM_FIELDS} fields of {MAX_FORM_FIELD:,} characters"
    too_large = Refusal(413, "too_large", f"This does not fit in {room}; split it.")
    if sum(map(len, given.values())) > MAX_FORM_FIELDS * MAX_FORM_FIELD:
        raise too_large
    if sum(text.count("\n") for text in given.values()) > MAX_CARD_LINES:
        raise Refusal(413, "too_large", f"This is over {MAX_CARD_LINES:,} lines; split it.")
    fields = {}
    for name, text in given.items():
        if url:
            text = outside_code(_RELATIVE_LINK, lambda to: to[1] + urljoin(url, to[2]), text)
        for number, part in enumerate(in_parts(text, MAX_FORM_FIELD) if text else [], 1):
            fields[f"{name}_{number:02}" if number > 1 else name] = part
    if len(fields) > MAX_FORM_FIELDS:
        raise too_large
    kept = fitting_tags(tags)
    if len(kept) < len({one_line(tag).casefold() for tag in tags} - {""}):
        warnings.append(f"A Card has {MAX_TAGS} tags of {MAX_TAG} characters; others are left out.")
    return card | {
        "front": shorten(front, MAX_FRONT),
        "form_fields": fields,
        "tags": kept,
        "visibility": Visibility.PAIR.value,
    }


def url_of(item: Item, base: str) -> str:
    """Return where the item's record can be read, given the source's address, or else ""."""
    if item.link.startswith(("http://", "https://")):
        return item.link
    if not (base and item.link) or item.link.startswith("#"):
        return base and base + item.link
    # The address of one note may be given whole.
    base = base.removesuffix(f"/{item.link.partition('#')[0]}")
    folder = f"{base.rstrip('/')}/"
    return urljoin(folder, item.link) if item.link.startswith("../") else folder + item.link


def credit_of(item: Item, source: Import) -> dict[str, str]:
    credit = {
        "source": source.name,
        "author": shorten(one_line(item.author), MAX_NAME),
        "url": quote(url_of(item, source.url), safe="%/:?#[]@!$&'()*+,;="),
        "licence": shorten(one_line(item.licence or source.licence), MAX_NAME),
    }
    return {name: text for name, text in credit.items() if text}


def ref_to(item: Item, credit: dict[str, str]) -> dict[str, str]:
    title = (
        credit["source"] if item.universal or not item.key else f"{credit['source']}: {item.key}"
    )
    ref = {"title": shorten(title, MAX_REF_TITLE), "type": "doc", "url": credit["url"]}
    return ref | ({"note": f"Licence: {credit['licence']}"} if "licence" in credit else {})


def checked_url(url: str) -> str:
    """Return a source's address, or refuse one that a ref could not have."""
    try:
        return parse(Ref, {"title": "Source", "type": "doc", "url": url}).url
    except Refusal:
        raise invalid("url", "The source's address must be an http(s) URL.") from None
