"""One item on its way to being a Card: its checks, and what became of it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast
from uuid import UUID

from cards.drafts import Draft, check_card
from cards.inputs import StoreInput
from cards.models import Card, Visibility
from cards.withheld import keyed_hash
from community.importing.models import Import, ImportedRecord
from community.importing.to_card import (
    Credit,
    Origin,
    credit_of,
    exported_arguments,
    fitted,
    origin_of,
    ref_to,
)
from core.injection import has_prompt_injection
from pairgora_common.errors import Refusal
from pairgora_common.import_items import Item, ItemReport, Result, key_of
from pairgora_common.inputs import parse
from pairgora_common.jsondata import map_strings
from pairgora_common.secrets.checks import refuse_secrets
from pairs.accounts import check_label

_PREVIEWED = (
    "card_type",
    "front",
    "form_fields",
    "refs",
    "tags",
    "applies_to",
    "imported",
    "project",
)


@dataclass
class ItemResult:
    """What became of one record: a Card, an error, or the reason why it was skipped."""

    line: int
    file: str
    card_id: UUID | None = None
    error: Refusal | None = None
    repeat: bool = False
    lost_links: int = 0  # to Cards that are not on this site
    skipped: str = ""
    revises: UUID | None = None
    warnings: list[str] = field(default_factory=list)
    card: Card | None = None  # if it is new
    recognisable: bool = False  # by the hook
    made_private: int = 0  # Cards of its page that were public

    @property
    def result(self) -> Result:
        if self.error or self.skipped:
            return "refused" if self.error else "skipped"
        return "known" if self.repeat else "revised" if self.revises else "stored"

    def as_report(self, *, dry_run: bool) -> ItemReport:
        card = self.card
        state = card and ("public" if card.is_public else "held" if card.held else "private")
        details: dict[str, Any] = {
            "file": self.file,
            # A dry run's new Card has no id that will last.
            "card_id": self.card_id and not (dry_run and card) and str(self.card_id),
            "revises": self.revises and str(self.revises),
            "state": state,
            "card": dry_run and card and _preview_of(card),
            "warnings": self.warnings if card else [],
            "skipped": self.skipped,
            "error": self.error and self.error.as_reply()["error"],
            "lost_links": self.lost_links,
            "recognisable": self.recognisable,
            "made_private": self.made_private,
        }
        given = {name: detail for name, detail in details.items() if detail}
        return cast(ItemReport, {"line": self.line, "result": self.result, **given})


def _preview_of(card: Card) -> dict[str, Any]:
    given = {"title": card.given_title, "symptoms": card.given_symptoms}
    return {name: getattr(card, name) for name in _PREVIEWED} | given


def _without_trailing_spaces(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.rstrip().split("\n"))


class PendingCard:
    """An item of a batch. Its `result` is filled in as it is checked and written."""

    def __init__(self, item: Item, source: Import, *, publish: bool) -> None:
        self.item, self.source, self.publish = item, source, publish
        self.key = key_of(item.key, item.part) if item.key else ""
        self.moved_from: ImportedRecord | None = None  # if it is an edit under a new name
        self.result = ItemResult(
            item.line, item.file, skipped=item.skipped, warnings=[*item.warnings]
        )
        if error := item.error:
            told = (error["status"], error["code"], error["message"])
            self.result.error = Refusal(*told, field=error.get("field"))

    @property
    def is_open(self) -> bool:
        """Whether it is still undecided."""
        return not (self.result.error or self.result.skipped or self.result.card_id)

    @cached_property
    def digest(self) -> str:
        """A hash of the record's content and terms. It stays the same when the record moves."""
        credit = credit_of(self.item, self.source)
        terms = ("url" in credit, credit.get("author"), credit.get("licence"), self.item.draft)
        nameless = self.item.card | {"provenance_origin": None}
        return keyed_hash(map_strings(nameless, _without_trailing_spaces), terms)

    @cached_property
    def origin(self) -> Origin:
        """What an exported Card says beside its content."""
        origin = origin_of(self.item.card)
        check_label("service_tier", origin.service_tier)
        return origin

    @cached_property
    def draft(self) -> Draft:
        """The checked Card. Raises what `store` would, and is slow, so ask outside the lock."""
        item, credit = self.item, credit_of(self.item, self.source)
        arguments = item.card
        if item.kind == "exported":
            arguments = exported_arguments(item.card, self.origin)
            if self.origin.imported:
                credit = self.origin.imported.model_dump(exclude_defaults=True)
        elif item.kind == "converted":
            arguments = fitted(item.card, self.result.warnings, credit.get("url", ""))
        elif item.kind == "card_file":
            arguments = item.card | {"visibility": Visibility.PAIR.value}
            if imported := arguments.pop("imported", None):
                credit = parse(Credit, imported).model_dump(exclude_defaults=True)
        if item.kind in ("converted", "card_file") and self.publish and not item.draft:
            arguments["visibility"] = Visibility.PUBLIC.value
        is_exact = item.kind in ("exported", "card_file")
        if "url" in credit and not is_exact:
            refs = arguments.get("refs") or []
            refs = refs if isinstance(refs, list) else [refs]
            arguments = arguments | {"refs": [*refs, ref_to(item, credit)]}
        draft = check_card(parse(StoreInput, arguments))
        if len(credit) > 1 or is_exact:  # the source's name has been checked
            parse(Credit, credit)
            refuse_secrets(credit)
        return replace(
            draft, imported=credit, flagged=draft.flagged or has_prompt_injection(credit)
        )

    def draft_with(self, **changes: Any) -> Draft:
        changed = check_card(self.draft.given.model_copy(update=changes))
        return replace(changed, imported=self.draft.imported, flagged=self.draft.flagged)
