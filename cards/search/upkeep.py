"""Keeping the index and the embeddings up to date, by command or in the background."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

from cards.search.engines import change_log, vectors
from cards.search.engines.choice import current_engine
from cards.search.engines.corpus import Corpus
from core.embeddings import ModelUnavailable
from core.jobs import Job
from pairgora_common.errors import unavailable

POLL_SECONDS = 1.0
_EMBEDDED_IN_A_STEP, _EMBEDDED_AT_ONCE = 8, 64
_MAX_EMBEDDING_THREADS = 4


def catch_up() -> None:
    """Bring the stored index up to date, and rebuild it if it is missing or damaged."""
    with _refusing_on_failure():
        current_engine().catch_up()


def rebuild() -> None:
    """Index every Card afresh. Servers answer from the old index until the new one is whole."""
    with _refusing_on_failure():
        current_engine().rebuild()


def embed_backlog() -> None:
    """With embeddings on, compute those that are missing. A server does this in the background."""
    threads = min(os.cpu_count() or 1, _MAX_EMBEDDING_THREADS)
    while settings.PAIRGORA_SEMANTIC and _embed(_EMBEDDED_AT_ONCE, threads, wait=True):
        pass


def check_index() -> None:
    """Raise a 503 `Refusal` unless seeks can be answered. It repairs the index if need be."""
    with _refusing_on_failure("Search"):
        Corpus(current_engine().view(wait=False), None).count(["probe"])


def index_lag() -> int:
    """How many changes the stored index lacks. Raises a 503 `Refusal` if it cannot be read."""
    with _refusing_on_failure("Search"):
        return current_engine().view(wait=False).lag


def search_jobs() -> list[Job]:
    """The jobs that write the index and embed new Cards, so that no request has to."""
    engine = current_engine()
    index: Job = Job(
        "search-index",
        engine.maintain,
        POLL_SECONDS,
        fault_pause=POLL_SECONDS,
        on_start=lambda: setattr(engine, "wake", index.alarm),
        on_stop=lambda: setattr(engine, "wake", None),
    )
    embeddings = Job("search-embeddings", _embed, POLL_SECONDS)
    return [index, embeddings] if settings.PAIRGORA_SEMANTIC else [index]


def _embed(limit: int = _EMBEDDED_IN_A_STEP, threads: int = 1, *, wait: bool = False) -> bool:
    try:
        return vectors.embed_missing(limit, threads, wait=wait)
    except ModelUnavailable as error:
        vectors.model_outage.log(error)
        return False


@contextmanager
def _refusing_on_failure(what: str = "The search index") -> Iterator[None]:
    try:
        yield
    except (OSError, change_log.IndexUnusable) as error:
        raise unavailable(what) from error
