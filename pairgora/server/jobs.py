"""The one list of background jobs, which each worker runs beside answering requests."""

import multiprocessing
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess

from cards import question_routing, search
from community.deletion import ERASURES
from community.notifications import notification_jobs
from community.stats import SEEK_COUNTS
from core import outbox
from core.jobs import Job, Runner
from matching.worker import matching_jobs
from pairgora.server.pruning import prune
from pairs import deferred
from reactions.recounts import RECOUNTS, STANDING_CHANGE_JOB

FIRST_PRUNE_SECONDS = 60
PRUNE_SECONDS = 3600


def all_jobs() -> list[Job]:
    return [
        Job("prune", prune, every=PRUNE_SECONDS, first_after=FIRST_PRUNE_SECONDS, fault_pause=60),
        outbox.MAIL.job,
        outbox.TIDY,
        *notification_jobs(),
        deferred.JOB,
        question_routing.JOB,
        ERASURES,
        RECOUNTS,
        STANDING_CHANGE_JOB,
        SEEK_COUNTS,
        *search.search_jobs(),
        *matching_jobs(),
    ]


@contextmanager
def background_work() -> Iterator[None]:
    with Runner(all_jobs()):
        if parent := multiprocessing.parent_process():
            threading.Thread(target=_stop_with, args=[parent], name="orphan", daemon=True).start()
        yield


def _stop_with(parent: BaseProcess) -> None:
    """Stop this worker when its parent dies, or it would keep the port from the next server."""
    parent.join()
    signal.raise_signal(signal.SIGTERM)
