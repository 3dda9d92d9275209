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
from core.errors import Refusal, unavailable
from core.lanes import LANES, Lane

MIN_FREE_BYTES = 1024 * 1024
ANSWER_SECONDS = 8

# Its own, so that it waits behind no request.
_lane = Lane("health", 1, patience=ANSWER_SECONDS)


def _check_disk() -> None:
    if shutil.disk_usage(settings.PAIRGORA_DATA_DIR).free < MIN_FREE_BYTES:
        raise unavailable("The disk")
    TemporaryFile(dir=settings.PAIRGORA_DATA_DIR).close()


def _check_threads() -> None:
    if any(lane.is_stuck() for lane in LANES):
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
        await asyncio.wait_for(_lane.run(check_all), ANSWER_SECONDS)
    healthy = set(report.values()) == {"ok"}
    body = {"status": "ok" if healthy else "unavailable", **report}
    response = JSONResponse(body, 200 if healthy else 503, {"Cache-Control": "no-store"})
    await response(scope, receive, send)
