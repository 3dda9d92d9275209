"""A family is a Card with all its revisions, and is known by its first version.

Both walks are one query however long a chain is, and lead through hidden and retracted versions.
"""

from collections.abc import Collection
from uuid import UUID

from cards.models import Derivation
from core.db import marks_for, rows_of

_UP = """
    WITH RECURSIVE walk(start, id) AS (
        SELECT id, id FROM cards_card WHERE id IN ({})
        UNION ALL
        SELECT start, card.derived_from_id FROM walk JOIN cards_card AS card
        ON card.id = walk.id AND card.derivation = '{revised}' AND card.derived_from_id IS NOT NULL
    )
    SELECT start, card.id FROM walk JOIN cards_card AS card ON card.id = walk.id
    WHERE card.derivation <> '{revised}' OR card.derived_from_id IS NULL
"""
_DOWN = """
    WITH RECURSIVE walk(id, start) AS (
        SELECT id, id FROM cards_card WHERE id IN ({})
        UNION ALL
        SELECT card.id, start FROM walk JOIN cards_card AS card
        ON card.derived_from_id = walk.id AND card.derivation = '{revised}'
    )
    SELECT id, start FROM walk
"""


def first_versions(card_ids: Collection[UUID]) -> dict[UUID, UUID]:
    """The first version of each of these Cards."""
    return _walk(_UP, card_ids)


def versions_of(firsts: Collection[UUID]) -> dict[UUID, UUID]:
    """Every version in these families, with its first version."""
    return _walk(_DOWN, firsts)


def _walk(sql: str, card_ids: Collection[UUID]) -> dict[UUID, UUID]:
    if not card_ids:
        return {}
    sql = sql.format(marks_for(card_ids), revised=Derivation.REVISED.value)
    rows = rows_of(sql, [card_id.hex for card_id in card_ids])
    return {UUID(str(one)): UUID(str(first)) for one, first in rows}
