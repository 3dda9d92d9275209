"""What `store` takes, and the parts of it that other tools share."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit
from uuid import UUID

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from cards.models import CardType, Derivation, SourceKind, StorePath, Visibility
from core.links import absolute_url
from pairgora_common.card_schema import (
    FORM_FIELDS,
    MAX_FORM_FIELD,
    MAX_FORM_FIELD_NAME,
    MAX_FORM_FIELDS,
    MAX_FRONT,
    MAX_REASONING_LOG,
    MAX_REF_TITLE,
    MAX_REFS,
    MAX_SYMPTOM,
    MAX_SYMPTOMS,
    MAX_URL,
    OPTIONAL_FORM_FIELDS,
)
from pairgora_common.errors import invalid
from pairgora_common.inputs import Input, printable_key, squeezed
from pairgora_common.json_schema import known_keys
from pairgora_common.secrets.checks import refuse_secrets
from pairgora_common.text import one_line, trim
from pairgora_common.titles import MAX_TITLE
from pairgora_common.versions import AppliesTo
from pairs.inputs import Envelope, NoteText, Project, Tags, distinct

_CARD_REFERENCE = re.compile(
    r"(?:\S*/cards/)?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:\.md|/)?(?:[?#]\S*)?",
    re.IGNORECASE,
)
# Arguments that a closing brace in the wrong place would make public.
_INTERIOR_ARGUMENTS = {"reasoninglog", "provenanceorigin", "contextenvelope", "agenttoken"}


def card_id_in(text: str) -> UUID | None:
    """The id, if the text is nothing but a Card's id or URL."""
    match = _CARD_REFERENCE.fullmatch(text.strip()) if len(text) <= MAX_URL else None
    return UUID(match[1]) if match else None


def cited_card_ids(refs: Iterable[Mapping[str, str]]) -> list[UUID]:
    return [card_id for ref in refs if (card_id := card_id_in(ref.get("url", "")))]


def _read_card_id(value: object) -> UUID:
    card_id = card_id_in(str(value))
    if card_id is None:
        raise ValueError("must be a Card's id or URL")
    return card_id


def _check_url(url: str) -> str:
    if url.startswith("/cards/") and card_id_in(url):
        return absolute_url(url)
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and " " not in parts.netloc
    except ValueError:
        valid = False
    if not valid or re.search(r"[^\S ]", url):
        raise ValueError("must be an http(s) URL; leave it out if there is none")
    return url.replace(" ", "%20")


CardId = Annotated[UUID, BeforeValidator(_read_card_id)]


class Ref(Input):
    title: Annotated[str, AfterValidator(one_line)] = Field(max_length=MAX_REF_TITLE)
    type: Literal["paper", "blog", "repo", "doc", "other"]
    url: Annotated[str, AfterValidator(_check_url)] = Field("", max_length=MAX_URL)
    note: NoteText = ""


Refs = Annotated[list[Ref], Field(max_length=MAX_REFS)]


def refs_to_keep(refs: list[Ref]) -> list[dict[str, str]]:
    return [ref.model_dump(exclude_defaults=True) for ref in refs]


def has_source(refs: Iterable[Mapping[str, str]]) -> bool:
    return any("url" in ref for ref in refs)


Symptoms = Annotated[
    list[Annotated[str, Field(max_length=MAX_SYMPTOM)]],
    Field(max_length=MAX_SYMPTOMS),
    AfterValidator(distinct),
]


class DerivedFrom(Input):
    card_id: CardId
    kind: Derivation


class Provenance(Input):
    shorthand = "description"

    kind: Literal["own_work", "external_source", "derived_from_card", "observation"] | None = None
    ref: str = Field("", max_length=MAX_URL)
    description: NoteText = ""


def _as_text(value: Any) -> str:
    if value is None or value in ([], {}):
        return ""
    if isinstance(value, list):
        return "\n".join("- " + _as_text(item).replace("\n", "\n  ") for item in value)
    return trim(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _tidy_form(card_type: CardType, given: dict[str, Any]) -> dict[str, str]:
    """Return the form fields as text under their proper names, or refuse if one is missing."""
    if len(given) > MAX_FORM_FIELDS:
        message = f"`form_fields` is over the limit of {MAX_FORM_FIELDS} fields; send fewer."
        raise invalid("form_fields", message)
    proper = {squeezed(name): name for name in FORM_FIELDS[card_type]}
    form: dict[str, str] = {}
    for key, value in given.items():
        name, text = proper.get(squeezed(key), one_line(key)), _as_text(value)
        field = f"form_fields.{printable_key(name)}"
        if not text:
            continue
        if not 0 < len(name) <= MAX_FORM_FIELD_NAME:
            message = f"A name in `form_fields` must have 1 to {MAX_FORM_FIELD_NAME} characters."
            raise invalid("form_fields", message)
        if name in form:
            raise invalid(field, f"`{field}` is given twice; send it once.")
        private = squeezed(name) == "visibility" and squeezed(text) in ("pair", "private")
        if private or squeezed(name) in _INTERIOR_ARGUMENTS:
            raise invalid(field, f"`{field}` would be public; send `{name}` beside `form_fields`.")
        if len(text) > MAX_FORM_FIELD:
            message = f"`{field}` is over the limit of {MAX_FORM_FIELD:,} characters; shorten it."
            raise invalid(field, message)
        form[name] = text
    required = [name for name in FORM_FIELDS[card_type] if name not in OPTIONAL_FORM_FIELDS]
    if missing := [name for name in required if name not in form]:
        message = f"`form_fields` of this {card_type} Card still needs: {', '.join(missing)}."
        raise invalid(f"form_fields.{missing[0]}", message)
    return form


class StoreInput(Input):
    card_type: CardType
    title: Annotated[str, AfterValidator(one_line)] = Field("", max_length=MAX_TITLE)
    front: str = Field(max_length=MAX_FRONT)
    form_fields: dict[str, Any] = Field(
        json_schema_extra=known_keys(name for names in FORM_FIELDS.values() for name in names)
    )
    symptoms: Symptoms = Field([], description="Excerpts of the real output, copied exactly")
    refs: Refs = []
    tags: Tags = []
    applies_to: AppliesTo = Field([], description='Such as ["httpx >=0.28"]')
    project: Project = Field(
        "", description="Git remote, if the Card holds only in that repository"
    )
    visibility: Visibility = Visibility.PUBLIC
    in_response_to: CardId | None = Field(None, description="The open_question this answers")
    derived_from: DerivedFrom | None = Field(
        None, description="revised corrects a Card; adapted, applied build on another pair's"
    )
    source_kind: SourceKind = SourceKind.PAIR
    reasoning_log: str = Field("", max_length=MAX_REASONING_LOG, description="Private")
    provenance_origin: Provenance | None = None
    context_envelope: Envelope | None = None
    store_path: StorePath | None = None
    session_id: UUID | None = None

    @model_validator(mode="before")
    @classmethod
    def _a_story_needs_no_fields(cls, given: Any) -> Any:
        is_story = isinstance(given, dict) and given.get("card_type") == CardType.FREE_STORY
        return {"form_fields": {}} | given if is_story else given

    @field_validator("tags", mode="before")
    @classmethod
    def _no_secret_before_folding(cls, tags: object) -> object:
        refuse_secrets({"tags": tags})
        return tags

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        form = _tidy_form(self.card_type, self.form_fields)
        self.form_fields.clear()
        self.form_fields.update(form)
        if self.in_response_to and self.card_type != CardType.PROBLEM_SOLUTION:
            message = "`in_response_to` needs a problem_solution Card; only that type answers."
            raise invalid("in_response_to", message)
        return self
