"""Django behind ASGI. Only a download's thread ever waits for its client.

Django's own ASGI handler starts a thread, and so a connection, for every request at once. Its WSGI
handler on the thread pools bounds both.
"""

import asyncio
import threading
from collections.abc import Generator
from contextlib import closing
from io import BytesIO
from typing import Any, cast

from a2wsgi.wsgi import build_environ
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.db import connection
from django.urls import reverse
from starlette.datastructures import Headers, QueryParams
from starlette.responses import JSONResponse
from starlette.types import Message, Receive, Scope, Send

from community.importing.uploads import MAX_UPLOAD_BYTES
from core import thread_pools
from core.asgi import read_body, with_body
from pairgora.api.urls import APIS
from pairgora.server.error_responses import error_reply
from pairgora_common.errors import Refusal
from pairgora_common.jsondata import MAX_BODY_BYTES

CHUNK_BYTES = 32 * 1024
_UPLOAD_PATH = reverse("import_upload")
_DOWNLOADS = ("/me/export",)

_django = WSGIHandler()
_one_download_at_a_time = threading.Lock()
_POOLS_OF_TOOLS = {
    (method, api.path_of(operation)): operation.tool.pool
    for api in APIS
    for operation in api.operations
    for method in operation.methods
}


async def pages(scope: Scope, receive: Receive, send: Send) -> None:
    limit = MAX_BODY_BYTES + (MAX_UPLOAD_BYTES if scope["path"] == _UPLOAD_PATH else 0)
    try:
        body = await read_body(scope, receive, limit)
    except Refusal as refusal:
        refused = JSONResponse(error_reply(scope["path"], refusal), refusal.status)
        await refused(scope, receive, send)
        return
    with_body(scope, body, receive)  # for its headers
    # TLS ends at a proxy. Unless that says otherwise the request came as the public URL says,
    # so a proxy that sends no such header cannot cause a redirect loop.
    plain = Headers(scope=scope).get("x-forwarded-proto") == "http"
    scope["scheme"] = "https" if settings.SECURE_SSL_REDIRECT and not plain else "http"
    if scope["path"] in _DOWNLOADS:
        await _download(_messages(scope, body), receive, send)
    else:
        for message in await _pool_for(scope).run(lambda: list(_messages(scope, body))):
            await send(message)


async def _download(messages: Generator[Message, None, None], receive: Receive, send: Send) -> None:
    """Send a long response, making it only as fast as it is read, and between seeks."""
    loop = asyncio.get_running_loop()
    gone = asyncio.ensure_future(receive())

    async def deliver(message: Message) -> None:
        await send(message)

    def stream() -> None:
        with closing(messages):
            message: Message | None = next(messages)  # the view, which may wait for the write lock
            while message and not gone.done():
                asyncio.run_coroutine_threadsafe(deliver(message), loop).result()
                with _one_download_at_a_time:
                    thread_pools.SEARCHES.give_way()
                    message = next(messages, None)
        connection.close()

    try:
        await thread_pools.DOWNLOADS.run(stream)
    finally:
        gone.cancel()


def _pool_for(scope: Scope) -> thread_pools.ThreadPool:
    if pool := _POOLS_OF_TOOLS.get((scope["method"], scope["path"].removesuffix("/"))):
        return pool
    if scope["method"] not in ("GET", "HEAD"):
        is_upload = scope["path"].startswith(_UPLOAD_PATH)  # or the yes to its preview
        return thread_pools.UPLOADS if is_upload else thread_pools.FORMS
    return (
        thread_pools.SEARCHES if QueryParams(scope["query_string"]).get("q") else thread_pools.READS
    )


def _messages(scope: Scope, body: bytes) -> Generator[Message, None, None]:
    """Yield Django's response as ASGI messages. One thread must take all of them."""
    start: Message = {"type": "http.response.start"}

    def start_response(status: str, headers: list[tuple[str, str]]) -> None:
        start["status"] = int(status[:3])
        start["headers"] = [
            (name.lower().encode("latin-1"), value.strip().encode("latin-1"))
            for name, value in headers
        ]

    environ = build_environ(cast(Any, scope), cast(Any, BytesIO(body)))
    with closing(_django(cast(Any, environ), cast(Any, start_response))) as response:
        yield start
        chunk = bytearray()
        for piece in cast(Any, response):
            if len(chunk) >= CHUNK_BYTES:
                yield {"type": "http.response.body", "body": bytes(chunk), "more_body": True}
                chunk.clear()
            chunk += piece
    yield {"type": "http.response.body", "body": bytes(chunk)}
