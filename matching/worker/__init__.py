"""Matching's background jobs. Every server process runs them, and they meet in the database.

Each step is committed whole, after a check under the write lock that it is still to be done. So a
process can die at any point, and leases only spare the others from doing the same work.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.db.models import QuerySet

from core import jobs
from core.outbox import MAIL
from matching import policy
from matching.models import Entry, Match
from matching.progress import ALARMS, Job
from matching.worker.introducer import introduce_next
from matching.worker.leases import Leases
from matching.worker.matcher import Matcher
from matching.worker.notifier import notify_next
from matching.worker.upkeep import tidy_up

POLL_SECONDS = {Job.MATCH: 1, Job.INTRODUCE: 2, Job.NOTIFY: 5, Job.TIDY: 30}
FAULT_PAUSE_SECONDS = 5
STOP_SECONDS = 2
_QUEUES: dict[Job, QuerySet[Any]] = {
    Job.MATCH: Entry.objects.filter(vectors=None),
    Job.INTRODUCE: Match.objects.filter(state=Match.State.CANDIDATE),
}


class Worker:
    """The jobs of one process. A step does a little work, and says whether there was any."""

    def __init__(self) -> None:
        self._leases = Leases()
        self._runner = jobs.Runner([])
        self.steps: dict[Job, Callable[[], bool]] = {
            Job.MATCH: Matcher(self._leases).match_next,
            Job.INTRODUCE: lambda: introduce_next(self._leases),
            Job.NOTIFY: notify_next,
            Job.TIDY: tidy_up,
        }

    def catch_up(self) -> None:
        """Do all that is due, in this thread, and send the mail that comes of it."""
        for job in [*self._jobs(), MAIL.job]:
            job.catch_up()

    def start(self) -> None:
        self._runner = jobs.Runner(self._jobs()).start()

    def stop(self) -> None:
        """Waits only briefly: a step that is cut off is simply done again."""
        self._runner.stop(STOP_SECONDS)

    def _jobs(self) -> list[jobs.Job]:
        return [
            jobs.Job(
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


_running: list[Worker] = []


def start() -> None:
    """Start this process's jobs, unless matching is off or they run already."""
    if policy.is_enabled() and not _running:
        _running.append(Worker())
        _running[0].start()


def stop() -> None:
    if _running:
        _running.pop().stop()
