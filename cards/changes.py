"""Appending to the change log that search follows."""

from collections.abc import Iterable
from uuid import UUID

from cards.models import Change


def log_changes(card_ids: Iterable[UUID]) -> None:
    """Tell search that these Cards are new or have changed. Call under the write lock."""
    Change.objects.bulk_create(Change(card_id=card_id) for card_id in card_ids)
