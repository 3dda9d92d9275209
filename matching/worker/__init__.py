"""Matching's background jobs. Every server process runs them, and they meet in the database.

Each step is committed whole, after a check under the write lock that it is still to be done. So a
process can die at any point, and leases only spare the others from doing the same work.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.db.models import QuerySet

from core.jobs import Job
from core.outbox import MAIL
from matching import policy
from matching.models import Entry, Match
from matching.progress import ALARMS, JobName
from matching.worker.introducer import introduce_next
from matching.worker.leases import Leases
from matching.worker.matcher import Matcher
from matching.worker.notifier import notify_next
from matching.worker.upkeep import tidy_up

POLL_SECONDS = {JobName.MATCH: 1, JobName.INTRODUCE: 2, JobName.NOTIFY: 5, JobName.TIDY: 30}
FAULT_PAUSE_SECONDS = 5
_QUEUES: dict[JobName, QuerySet[Any]] = {
    JobName.MATCH: Entry.objects.filter(vectors=None),
    JobName.INTRODUCE: Match.objects.filter(state=Match.State.CANDIDATE),
}


class Worker:
    """The jobs of one process. A step does a little work, and says whether there was any."""

    def __init__(self) -> None:
        self._leases = Leases()
        self.steps: dict[JobName, Callable[[], bool]] = {
            JobName.MATCH: Matcher(self._leases).match_next,
            JobName.INTRODUCE: lambda: introduce_next(self._leases),
            JobName.NOTIFY: notify_next,
            JobName.TIDY: tidy_up,
        }

    def catch_up(self) -> None:
        """Do all that is due, in this thread, and send the mail that comes of it."""
        for job in [*self.jobs(), MAIL.job]:
            job.catch_up()

    def jobs(self) -> list[Job]:
        return [
            Job(
                f"matching-{job}",
                step,
                every=POLL_SECONDS[job],
                fault_pause=FAULT_PAUSE_SECONDS,
                on_stop=partial(self._leases.release, job),
                waiting=_QUEUES[job].count if job in _QUEUES else None,
                alarm=ALARMS[job],
            )
            for job, step in self.steps.items()
        ]


def matching_jobs() -> list[Job]:
    return Worker().jobs() if policy.is_enabled() else []
