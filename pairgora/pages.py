"""Django behind ASGI. No thread ever waits for a client, however slowly that sends or reads.

Django's own ASGI handler starts a thread, and so a connection, for every request at once. Its WSGI
handler on the lanes bounds both.
"""

from contextlib import closing
from io import BytesIO
from tempfile import SpooledTemporaryFile
from typing import IO, Any, cast

from a2wsgi.wsgi import build_environ
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from starlette.datastructures import Headers, QueryParams
from starlette.responses import JSONResponse
from starlette.types import Message, Receive, Scope, Send

from core import lanes
from core.asgi import read_body, with_body
from core.errors import Refusal
from core.jsondata import MAX_BODY_BYTES
from pairgora.api.operations import BASE_PATH, OPERATIONS
from pairgora.failures import error_reply

CHUNK_BYTES = 1024 * 1024  # a longer response waits for its reader on disk
UPLOAD_PATH, MAX_UPLOAD_BYTES = "/me/imports/upload", 11 * 1024 * 1024
_DOWNLOADS = ("/me/export",)

_django = WSGIHandler()
_TOOL_LANES = {
    f"{BASE_PATH}/{each.route}": lanes.lane_of(each.tool.name, read_only=each.tool.read_only)
    for each in OPERATIONS
}


async def pages(scope: Scope, receive: Receive, send: Send) -> None:
    limit = MAX_UPLOAD_BYTES if scope["path"] == UPLOAD_PATH else MAX_BODY_BYTES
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
    with SpooledTemporaryFile(CHUNK_BYTES) as content:
        await send(await _lane_for(scope).run(lambda: _respond(scope, body, content)))
        content.seek(0)
        more = True
        while more:
            chunk = content.read(CHUNK_BYTES)
            more = len(chunk) == CHUNK_BYTES
            await send({"type": "http.response.body", "body": chunk, "more_body": more})


def _lane_for(scope: Scope) -> lanes.Lane:
    path = scope["path"].removesuffix("/")
    if path in _TOOL_LANES:
        return _TOOL_LANES[path]
    if scope["method"] not in ("GET", "HEAD") or path in _DOWNLOADS:
        return lanes.FORMS
    return lanes.SEARCHES if QueryParams(scope["query_string"]).get("q") else lanes.READS


def _respond(scope: Scope, body: bytes, content: IO[bytes]) -> Message:
    """Write the response's body to `content`, and return its start."""
    start: Message = {"type": "http.response.start"}

    def start_response(status: str, headers: list[tuple[str, str]]) -> None:
        start["status"] = int(status[:3])
        start["headers"] = [
            (name.lower().encode("latin-1"), value.strip().encode("latin-1"))
            for name, value in headers
        ]

    environ = build_environ(cast(Any, scope), cast(Any, BytesIO(body)))
    with closing(_django(cast(Any, environ), cast(Any, start_response))) as response:
        for chunk in cast(Any, response):
            content.write(chunk)
    return start
