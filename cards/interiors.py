"""Forgetting the copies of handshakes that Cards' interiors hold."""

from cards.models import CardInterior
from core.batches import next_batch
from core.db import writing

__all__ = ["prune_copied_envelopes"]

BATCH = 1_000


def prune_copied_envelopes() -> None:
    """A copy goes when its session's envelope has gone. One sent with the Card stays."""
    stale = CardInterior.objects.filter(
        envelope_from__isnull=False, envelope_from__envelope__isnull=True
    )
    while batch := next_batch(stale, BATCH):
        with writing():
            CardInterior.objects.filter(pk__in=batch).update(
                context_envelope=None, envelope_from=None
            )
