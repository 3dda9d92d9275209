"""The table of hashed phrases that a hook keeps: its first pages, and then what has changed.

Nothing is kept for a hook here. Its cursor says how far it has come, so any worker can answer.
"""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple
from uuid import UUID

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Value, When

from cards.access import Reader, family_column, versions_in, visible_cards
from cards.models import Card, CardSymptom, Duplicate, SymptomSource
from cards.search.engines.change_log import (
    IndexUnusable,
    LogPosition,
    changes_after,
    latest_position,
)
from cards.symptoms import visible_symptoms
from cards.versions import families_of
from core.prepared import prepared
from pairgora_common.phrase_table import CARD_KEY_SIZE, ENTRY, in_project
from pairgora_common.symptoms import FORMAT
from pairs.models import Pair

PAGE = 10_000  # entries
MAX_CHANGES = 500  # that one reply follows
MAX_BEHIND = 5_000  # changes; a table that is further behind is quicker to fetch anew
_NO_LIMIT = 2**62

Row = tuple[int, int, int, int, UUID, str]  # a fingerprint, its id, its Card's family and project


class TableUpdate(NamedTuple):
    cursor: str
    restart: bool  # the hook must first empty its table
    more: bool
    removed: bytes  # the keys of the Cards whose entries go, before `added` comes
    added: bytes


class _Cursor(NamedTuple):
    position: LogPosition
    pages_below: int  # the first pages go from the newest symptom down, and 0 is their end

    def as_text(self, reader: Pair | None) -> str:
        change_id, stamp = self.position
        return f"{_audience(reader)}.{change_id}.{stamp}.{self.pages_below}"

    @classmethod
    def read(cls, text: str, reader: Pair | None) -> "_Cursor | None":
        """Parse a cursor. Return None if it is empty, or of another format or reader."""
        try:
            audience, position, stamp, pages_below = text.split(".")
            cursor = cls(LogPosition(int(position), stamp), int(pages_below))
        except ValueError:
            return None
        is_sound = audience == _audience(reader) and 0 <= cursor.pages_below <= _NO_LIMIT
        return cursor if is_sound and cursor.position.change_id >= 0 else None


def _audience(reader: Pair | None) -> str:
    return f"{FORMAT}-{reader.id.hex if reader else 'anyone'}"


def update_since(reader: Pair | None, cursor_text: str) -> TableUpdate:
    """Return the next step that brings the reader's table from this cursor up to date."""
    latest = latest_position()
    cursor, changed = _follow_log(_Cursor.read(cursor_text, reader), latest)
    restart = cursor is None
    cursor = cursor or _Cursor(latest, _NO_LIMIT)
    # A change to one version can make another the current one, so all of them are sent again.
    families = list({family for _, family in families_of(changed)})
    rows = _rows_of(reader.id if reader else None, families)
    if cursor.pages_below:
        older = visible_symptoms(reader).filter(id__lt=cursor.pages_below).order_by("-id")
        page = list(_as_rows(reader, older)[:PAGE])
        cursor = cursor._replace(pages_below=page[-1][3] if len(page) == PAGE else 0)
        rows = list(dict.fromkeys(rows + page))
    return TableUpdate(
        cursor=cursor.as_text(reader),
        restart=restart,
        more=bool(cursor.pages_below) or cursor.position.change_id < latest.change_id,
        removed=b"".join(map(_card_key, families)),
        added=_entries(rows),
    )


def _follow_log(cursor: _Cursor | None, latest: LogPosition) -> tuple[_Cursor | None, list[UUID]]:
    """Return the cursor after the next changes, and their Cards. None means starting again."""
    if cursor is None or cursor.position == latest:
        return cursor, []
    if not 0 < latest.change_id - cursor.position.change_id <= MAX_BEHIND:
        return None, []
    try:
        changed, position = changes_after(cursor.position, MAX_CHANGES)
    except IndexUnusable:
        return None, []
    return cursor._replace(position=position), changed


@prepared
def _rows_of(reader_id: UUID | None, families: list[UUID]) -> QuerySet[CardSymptom, Row]:
    versions = Card.objects.filter(versions_in(families)).values("id")
    return _as_rows(reader_id, visible_symptoms(reader_id).filter(card__in=versions))


def _as_rows(reader: Reader, symptoms: QuerySet[CardSymptom]) -> QuerySet[CardSymptom, Row]:
    """A symptom that may lead out of its version's project is sent as a general one."""
    family = family_column("card__", outer=True)
    revisions = visible_cards(reader).filter(first_version=family)
    has_moved = Exists(revisions.exclude(project=OuterRef("card__project")))
    is_folded = Exists(Duplicate.objects.filter(card=family))
    leads_out = Q(is_folded) | Q(has_moved, source=SymptomSource.OUTCOME)
    project = Case(
        When(Q(card__project="") | leads_out, then=Value("")), default=F("card__project")
    )
    fingerprint = "phrase_1", "phrase_2", "phrase_3"
    return symptoms.values_list(*fingerprint, "id", family_column("card__"), project)


def _entries(rows: Iterable[Row]) -> bytes:
    return b"".join(
        ENTRY.pack(first, second, in_project(third, project), symptom_id, _card_key(family))
        for first, second, third, symptom_id, family, project in rows
    )


def _card_key(family: UUID) -> bytes:
    """Return the hash that names a Card in the table.

    It is not the id, because a reader is also told to drop Cards that it was never allowed to see.
    """
    return hashlib.blake2b(family.bytes, digest_size=CARD_KEY_SIZE).digest()
