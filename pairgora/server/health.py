"""/healthz. It stands outside Django, so that a balancer may ask by any host name and scheme."""

import asyncio
import shutil
from collections.abc import Callable
from contextlib import suppress
from tempfile import TemporaryFile

from django.conf import settings
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from cards.models import Change
from cards.search import check_index
from core.db import database_work
from core.thread_pools import POOLS, ThreadPool
from pairgora_common.errors import Refusal, unavailable

MIN_FREE_BYTES = 1024 * 1024
ANSWER_SECONDS = 8

# Its own, so that it waits behind no request.
_pool = ThreadPool("health", 1, patience=ANSWER_SECONDS)


def _check_disk() -> None:
    if shutil.disk_usage(settings.PAIRGORA_DATA_DIR).free < MIN_FREE_BYTES:
        raise unavailable("The disk")
    TemporaryFile(dir=settings.PAIRGORA_DATA_DIR).close()


def _check_threads() -> None:
    if any(pool.is_stuck() for pool in POOLS):
        raise unavailable()


# Those that may hang come last.
_CHECKS: dict[str, Callable[[], object]] = {
    "threads": _check_threads,
    "disk": _check_disk,
    "database": Change.objects.exists,
    "index": check_index,
}


async def healthz(scope: Scope, receive: Receive, send: Send) -> None:
    report = dict.fromkeys(_CHECKS, "unavailable")

    def check_all() -> None:
        for name, check in _CHECKS.items():
            with suppress(Refusal), database_work():
                check()
                report[name] = "ok"

    with suppress(TimeoutError):
        await asyncio.wait_for(_pool.run(check_all), ANSWER_SECONDS)
    failed = [name for name, state in report.items() if state != "ok"]
    status = "unavailable" if failed else "ok"
    if failed == ["index"] and settings.PAIRGORA_SEARCH_URL:
        status = "degraded"  # it is down for all instances alike, and they can do all else
    code = 503 if status == "unavailable" else 200
    response = JSONResponse({"status": status, **report}, code, {"Cache-Control": "no-store"})
    await response(scope, receive, send)
