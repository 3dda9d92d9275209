"""Embedding each need and finding its candidates, strictly in the order of publication."""

import time
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from typing import TYPE_CHECKING
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from core.db import MATCHING_LOCK, writing
from matching import policy
from matching.models import Entry, Match, Need, Side
from matching.moderation import estranged
from matching.progress import JobName, wake
from matching.worker.leases import Leases, record_health

if TYPE_CHECKING:
    from matching.worker.pool import Pool

LEASE = timedelta(seconds=8)
# The last holder has the model and the pool in memory, so the others give it a head start.
HEAD_START = timedelta(seconds=3)
MODEL_PAUSE_SECONDS = 15
LOOKUP_BATCH = 32


class Matcher:
    def __init__(self, leases: Leases) -> None:
        self._leases = leases
        self._pool: Pool | None = None
        self._paused_until = 0.0

    def match_next(self) -> bool:
        """Match the need at the head of the queue, if there is one and it is this worker's turn."""
        waiting = Entry.objects.filter(vectors=None)
        if time.monotonic() < self._paused_until or not waiting.exists():
            return False
        entry = waiting.select_related("need__mailbox").order_by("pk").first()
        if entry is None:
            return False
        overdue = entry.queued_at < timezone.now() - HEAD_START
        if not self._leases.hold(JobName.MATCH, LEASE, take_over=overdue):
            return False

        # Imported here, so that a site where nobody publishes never loads numpy for it.
        from core.embeddings import ModelUnavailable
        from matching.worker.pool import Pool, vectors_of

        try:
            vectors = vectors_of(entry.need.i_seek, entry.need.i_offer)
        except ModelUnavailable:
            record_health(JobName.MATCH, working=False)
            self._leases.release(JobName.MATCH)  # another instance may have the model
            self._paused_until = time.monotonic() + MODEL_PAUSE_SECONDS
            return False
        self._pool = self._pool or Pool()
        ranked = self._pool.ranked(vectors, entry.pk, policy.MIN_SIMILARITY)
        with writing(MATCHING_LOCK):
            # No row if another worker was faster, or if the need was edited or closed meanwhile.
            if waiting.filter(pk=entry.pk).update(vectors=vectors):
                need = Need.objects.get(pk=entry.need_id)
                _drop_misfits(need, vectors)
                for other_id, score in islice(_eligible(need, ranked), policy.CANDIDATES):
                    _add_candidate(need.pk, other_id, score)
                record_health(JobName.MATCH, working=True)
                wake(JobName.INTRODUCE)
        return True


def _eligible(need: Need, ranked: Iterator[tuple[int, float]]) -> Iterator[tuple[UUID, float]]:
    """Those of the ranked entries that are still there and that this need may meet."""
    strangers = (
        Entry.objects.filter(~estranged(need.mailbox, "need__mailbox"))
        .exclude(need__expires_at__lte=timezone.now())
        .exclude(need__identity=need.identity_id)
        .exclude(need__mailbox=need.mailbox_id)
    )
    while batch := dict(islice(ranked, LOOKUP_BATCH)):
        found = dict(strangers.filter(pk__in=list(batch)).values_list("pk", "need"))
        yield from ((found[pk], score) for pk, score in batch.items() if pk in found)


def _add_candidate(one: UUID, other: UUID, score: float) -> None:
    """Record two needs as a candidate couple, unless they have met already.

    A couple that has met still takes one of the best places, so that editing a need again and again
    does not reveal ever more of the pool.
    """
    first, second = sorted([one, other])
    match, _ = Match.objects.get_or_create(
        first_id=first, second_id=second, defaults={"confidence": min(score, 1)}
    )
    if match.state == Match.State.DROPPED:
        match.state, match.confidence = Match.State.CANDIDATE, min(score, 1)
        match.due_at, match.failures, match.bad_answers = timezone.now(), 0, 0
        match.save()


def _drop_misfits(need: Need, vectors: bytes) -> None:
    """After an edit, end the need's open matches that the new text would not have made."""
    from matching.worker.pool import similarity

    matches = Match.objects.filter(Q(first=need) | Q(second=need)).exclude(
        state__in=[Match.State.REVEALED, Match.State.DROPPED]
    )
    for match in matches:
        other_id = match.second_id if match.first_id == need.pk else match.first_id
        theirs = Entry.objects.get(need=other_id).vectors
        # A counterpart that waits in the queue itself makes this check in its own turn.
        if theirs is not None and similarity(vectors, bytes(theirs)) <= policy.MIN_SIMILARITY:
            match.state = Match.State.DROPPED
            match.save(update_fields=["state"])
            match.sides.filter(status=Side.Status.ACCEPTED).update(status=Side.Status.PROPOSED)
