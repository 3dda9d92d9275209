"""Running background jobs: one thread each, so that a slow job holds up no other."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Self

from django.db import connection, transaction

from core.db import database_work
from pairgora_common.errors import Refusal

logger = logging.getLogger(__name__)

STOP_SECONDS = 5.0
_LONG_REST_SECONDS = 30  # too long to keep a connection to the database for

running: set["Runner"] = set()
_thread = threading.local()


@dataclass(frozen=True)
class Job:
    """Work that every server process does beside answering requests.

    `step` does a little of it, and returns true if there is more. It must be safe to run in
    several processes at once, and to be cut off at any point.
    """

    name: str
    step: Callable[[], object]
    every: float  # seconds between steps while there is nothing to do
    first_after: float = 0.0
    fault_pause: float = 5.0
    on_start: Callable[[], object] | None = None  # runs before the job's thread starts
    on_stop: Callable[[], object] | None = None  # runs last, in the job's thread
    waiting: Callable[[], int] | None = None  # the length of its queue, for /metrics
    alarm: threading.Event = field(default_factory=threading.Event)  # set it for a step at once

    def wake(self) -> None:
        """Run a step in this process right after the commit. Other processes poll."""
        transaction.on_commit(self.alarm.set)

    def catch_up(self) -> None:
        """Do all that is due, in this thread."""
        while self.step():
            pass


class Runner:
    """The threads of some jobs. It runs once: by `start` and `stop`, or as a `with` block."""

    def __init__(self, jobs: Iterable[Job]) -> None:
        self.jobs = tuple(jobs)
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []

    def start(self) -> Self:
        for job in self.jobs:
            if job.on_start:
                job.on_start()
            thread = threading.Thread(target=self._run, args=[job], name=job.name, daemon=True)
            thread.start()
            self._threads.append(thread)
        running.add(self)
        return self

    def stop(self, patience: float = STOP_SECONDS) -> bool:
        """Stop the jobs, and say whether all ended within `patience` seconds.

        The others end after their current step.
        """
        running.discard(self)
        self._stopping.set()
        for job in self.jobs:
            job.alarm.set()
        deadline = time.monotonic() + patience
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        return not any(thread.is_alive() for thread in self._threads)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _run(self, job: Job) -> None:
        _thread.stopping = self._stopping
        self._stopping.wait(job.first_after)
        while True:
            job.alarm.clear()  # before the step, so that an alarm during it is not lost
            if self._stopping.is_set():
                break
            started = time.monotonic()
            more = _attempt(job, job.step)
            if more is None:
                # A step that fails late, as on a full disk, must not take all of the time.
                self._stopping.wait(max(job.fault_pause, time.monotonic() - started))
            elif not more and not self._stopping.is_set():
                if job.every >= _LONG_REST_SECONDS:
                    connection.close()
                job.alarm.wait(job.every)
        if job.on_stop:
            _attempt(job, job.on_stop)
        connection.close()


def is_stopping() -> bool:
    """Whether this thread runs a job that is being stopped. A long step should then give up."""
    return hasattr(_thread, "stopping") and bool(_thread.stopping.is_set())


def _attempt(job: Job, work: Callable[[], object]) -> bool | None:
    """Run the work, and say whether there is more to do. Returns None if it failed."""
    try:
        with database_work():
            return bool(work())
    except Refusal:  # an outage, which is logged already
        return None
    except Exception:
        logger.exception("The job %s failed, and will be tried again.", job.name)
        return None
