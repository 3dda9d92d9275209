"""Small pieces of ASGI plumbing."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.types import Message, Receive, Scope

from pairgora_common.errors import Refusal
from pairgora_common.jsondata import MAX_BODY_BYTES, too_large


async def read_body(scope: Scope, receive: Receive, limit: int = MAX_BODY_BYTES) -> bytes:
    """Read the whole body. Raise a 413 `Refusal` as soon as it is known to be too large."""
    declared = Headers(scope=scope).get("content-length", "")
    if declared.isdecimal() and int(declared) > limit:
        raise _too_large(limit)
    body = bytearray()
    async for chunk in Request(scope, receive).stream():
        body += chunk
        if len(body) > limit:
            raise _too_large(limit)
    return bytes(body)


def _too_large(limit: int) -> Refusal:
    usual = too_large()
    message = f"This address takes at most {limit // 2**20} MB; send the upload in parts."
    return usual if limit == MAX_BODY_BYTES else Refusal(usual.status, usual.code, message)


def with_body(scope: Scope, body: bytes, receive: Receive) -> Receive:
    """Make a request whose body was read look unread, with `body` as its content."""
    headers = MutableHeaders(scope=scope)
    headers["content-length"] = str(len(body))
    del headers["transfer-encoding"]
    waiting: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay


def client_address(scope: Scope) -> str:
    """The caller's IP address, which is the forwarded one behind a trusted proxy."""
    return str(scope["client"][0]) if scope.get("client") else "unknown"
