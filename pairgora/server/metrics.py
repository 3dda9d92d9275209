"""/metrics, for Prometheus. Whichever worker is asked answers for the whole instance."""

import os
from collections.abc import Iterator
from contextlib import suppress

from django.conf import settings
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from cards.search import index_lag
from core import jobs
from core.db import database_work
from core.metrics import THIS_WORKER
from core.thread_pools import ThreadPool
from pairgora.server.supervisor import FOLDER_VARIABLE
from pairgora_common.errors import Refusal

_pool = ThreadPool("metrics", 1, patience=10)  # its own, so that it can report on a site in trouble


async def metrics(scope: Scope, receive: Receive, send: Send) -> None:
    scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
    response: Response
    if scheme.lower() == "bearer" and constant_time_compare(
        token.strip(), settings.PAIRGORA_METRICS_TOKEN
    ):
        report = await _pool.run(lambda: generate_latest(_Instance()))
        response = Response(report, 200, {"Cache-Control": "no-store"}, CONTENT_TYPE_LATEST)
    else:
        message = "Send the site's PAIRGORA_METRICS_TOKEN as `Authorization: Bearer`."
        refusal = Refusal(401, "credential_required", message)
        response = JSONResponse(refusal.as_reply(), 401, {"WWW-Authenticate": "Bearer"})
    await response(scope, receive, send)


class _Instance(Collector):
    """Collects this instance's metrics, leaving out any that cannot be read just now."""

    def collect(self) -> Iterator[Metric]:
        shared = FOLDER_VARIABLE in os.environ
        workers = MultiProcessCollector(None) if shared else THIS_WORKER  # type: ignore[no-untyped-call]
        yield from workers.collect()
        yield _queues()
        with suppress(Refusal), database_work():
            meaning = "Changes that the search index has yet to take in."
            yield GaugeMetricFamily("pairgora_index_lag_changes", meaning, index_lag())


def _queues() -> Metric:
    queues = GaugeMetricFamily(
        "pairgora_queue_length", "What waits for each background job.", labels=["queue"]
    )
    for job in (job for runner in list(jobs.running) for job in runner.jobs):
        if job.waiting:
            with suppress(Refusal), database_work():
                queues.add_metric([job.name], job.waiting())
    return queues
