"""A Card before it is stored: the checks that need neither the database nor the write lock."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cards.inputs import StoreInput, refs_to_keep
from cards.models import Card
from cards.symptoms import work_out_symptoms
from cards.withheld import wording_of
from core.injection import has_prompt_injection
from pairgora_common.card_schema import MAX_REASONING_LOG
from pairgora_common.secrets.checks import refuse_secrets
from pairgora_common.symptoms import Symptom
from pairgora_common.text import fingerprint


@dataclass(frozen=True)
class Draft:
    """A store that has passed every check that needs no database."""

    given: StoreInput
    shown: dict[str, Any]  # what readers of the Card will see
    interior: dict[str, Any]
    content_hash: str
    flagged: bool
    symptoms: list[Symptom]  # what the Card will be recognised by
    # No argument of `store` sets these; see `Card`.
    by_human: bool = False
    imported: dict[str, str] | None = None
    quiet: bool = False
    needs_review: bool = False  # it waits for the human, even in a pair that does not review
    corrects: Card | None = None  # the unpublished version whose place it takes

    @cached_property
    def wording(self) -> str:
        return wording_of(self.given.front, self.given.form_fields)


def check_card(given: StoreInput) -> Draft:
    """Refuse secrets, and work out the Card's content hash, its symptoms and its flag."""
    refs = refs_to_keep(given.refs)
    shown = {
        "given_title": given.title,
        "front": given.front,
        "form_fields": given.form_fields,
        "given_symptoms": given.symptoms,
        "refs": refs,
        "tags": given.tags,
        "applies_to": given.applies_to,
        "project": given.project,
    }
    origin, envelope = given.provenance_origin, given.context_envelope
    interior = {
        "reasoning_log": given.reasoning_log,
        "provenance_origin": origin.model_dump(exclude_defaults=True) if origin else None,
    }
    refuse_secrets(by_argument(shown) | interior)
    interior["context_envelope"] = envelope.to_keep(MAX_REASONING_LOG) if envelope else None
    source = given.derived_from
    lineage = (given.in_response_to, source and (source.card_id, source.kind))
    content = [given.card_type, given.front, given.form_fields, refs, lineage]
    if given.applies_to:  # without it, the hash is the one that 0.1.0 stored
        content.append(sorted(entry.replace(" ", "").casefold() for entry in given.applies_to))
    if given.title or given.symptoms:
        content.append({"title": given.title, "symptoms": given.symptoms})
    if given.project:
        content.append({"project": given.project})
    content_hash = fingerprint(*content)
    symptoms = work_out_symptoms(given.symptoms, given.front, given.form_fields)
    return Draft(given, shown, interior, content_hash, has_prompt_injection(shown), symptoms)


def by_argument(shown: dict[str, Any]) -> dict[str, Any]:
    """Rename a draft's columns to the arguments of `store`, which errors and warnings name."""
    return {column.removeprefix("given_"): value for column, value in shown.items()}
