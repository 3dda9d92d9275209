"""Counting and timing the calls of tools, for /metrics."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from prometheus_client import CollectorRegistry, Counter, Histogram

from core.db import OUTAGES
from pairgora_common.errors import Refusal

THIS_WORKER = CollectorRegistry()
_calls = Counter(
    "pairgora_tool_calls",
    "Calls over MCP and REST, by tool and by the status of the reply.",
    ["tool", "status"],
    registry=THIS_WORKER,
)
_seconds = Histogram(
    "pairgora_tool_call_seconds",
    "The time that a tool took, once a thread was free for it.",
    ["tool"],
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 25),
    registry=THIS_WORKER,
)


@contextmanager
def measured(tool: str) -> Iterator[None]:
    started, status = time.perf_counter(), 500
    try:
        yield
        status = 200
    except Refusal as refusal:
        status = refusal.status
        raise
    except OUTAGES:
        status = 503
        raise
    finally:
        if settings.PAIRGORA_METRICS_TOKEN:
            _calls.labels(tool, status).inc()
            _seconds.labels(tool).observe(time.perf_counter() - started)
