"""Claims on a job that run out by themselves when their holder dies."""

from datetime import timedelta
from uuid import uuid4

from django.utils import timezone

from core.db import MATCHING_LOCK, writing
from matching.models import Lease
from matching.progress import JobName


class Leases:
    """The leases of one worker."""

    def __init__(self) -> None:
        self._name = uuid4().hex
        self._taken: set[JobName] = set()

    def hold(self, job: JobName, length: timedelta, *, take_over: bool = True) -> bool:
        """Take or renew the job's lease for at least `length`, and say whether that worked.

        Without `take_over`, a lease that has run out is left to its last holder.
        """
        lease = Lease.objects.filter(job=job).first()
        if lease and lease.holder == self._name and lease.ends_at > timezone.now() + length:
            return True
        if not self._may_take(lease, take_over):
            return False
        with writing(MATCHING_LOCK):
            if not self._may_take(Lease.objects.filter(job=job).first(), take_over):
                return False
            # A little longer than asked, so that a run of quick steps needs no write for each.
            claim = {"holder": self._name, "ends_at": timezone.now() + length * 1.25}
            Lease.objects.update_or_create(job=job, defaults=claim)
        self._taken.add(job)
        return True

    def _may_take(self, lease: Lease | None, take_over: bool) -> bool:
        if lease is None or lease.holder in ("", self._name):
            return True
        return take_over and lease.ends_at <= timezone.now()

    def release(self, job: JobName) -> None:
        if job in self._taken:
            with writing(MATCHING_LOCK):
                Lease.objects.filter(job=job, holder=self._name).update(holder="")
            self._taken.discard(job)


def record_health(job: JobName, *, working: bool) -> None:
    """Note whether the job's model answered, for replies to pass on."""
    Lease.objects.filter(job=job).exclude(working=working).update(working=working)
