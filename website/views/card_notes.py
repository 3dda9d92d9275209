"""A Card's notes and versions, as its page shows them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from cards.models import Card
from cards.versions import history_of
from pairs.models import Pair
from reactions.access import IS_WARNING, reactions_on
from reactions.card_notes import Note, note_on
from reactions.explaining import why_not_counted
from reactions.models import Reaction
from website.middleware import PageRequest
from website.views.paging import page_of


@dataclass(frozen=True)
class Version:
    card: Card  # loaded without its text
    number: int | None  # among the published ones
    is_readable: bool

    @property
    def name(self) -> str:
        return f"version {self.number}" if self.number else "an unpublished version"


@dataclass(frozen=True)
class ShownNote:
    note: Note
    version: Version | None = None  # the one that it was said of, if the Card has several
    is_older: bool = True  # that version came before the one on the page
    not_counted: str = ""


def versions_of(reader: Pair | None, card: Card) -> list[Version]:
    """The Card's versions that the reader may know of, oldest first."""
    versions, published = [], 0
    for one in history_of(reader, card):
        was_published = bool(one.published_at)
        published += was_published
        may_read = one.pair == reader or (one.is_public and not one.replaced)
        is_readable = may_read and not one.retracted_at
        versions.append(Version(one, published if was_published else None, is_readable))
    return versions


def notes_context(
    request: PageRequest, card: Card, versions: list[Version], *, with_reasons: bool
) -> dict[str, Any]:
    """Every note once: a page of the failures and caveats, and a page of the others."""
    reactions = reactions_on(request.pair, card)
    warnings = page_of(request, reactions.filter(IS_WARNING), parameter="warnings")
    others = page_of(request, reactions.exclude(IS_WARNING))
    reasons = why_not_counted([*warnings, *others]) if with_reasons else {}
    by_id = {version.card.id: version for version in versions} if len(versions) > 1 else {}
    return {
        "warnings_page": warnings,
        "warnings": _shown(card, warnings, by_id, reasons),
        "notes_page": others,
        "notes": _shown(card, others, by_id, reasons),
    }


def _shown(
    card: Card, rows: Iterable[Reaction], versions: dict[UUID, Version], reasons: dict[UUID, str]
) -> list[ShownNote]:
    shown = []
    for reaction in rows:
        version = versions.get(reaction.card_id)
        is_older = version is None or version.card.created_at < card.created_at
        reason = reasons.get(reaction.id, "") if reaction.card_id == card.id else ""
        shown.append(ShownNote(note_on(card, reaction), version, is_older, reason))
    return shown
