"""JSON-RPC batches, which MCP 2025-03-26 allows and the SDK does not read."""

import json
from typing import Any

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope

from core.asgi import with_body
from pairgora_common.errors import Refusal
from pairgora_common.jsondata import load_json

BATCH_VERSION = "2025-03-26"
MAX_BATCH = 50  # messages
_SERVER_ERROR = -32000


def is_batch(scope: Scope, body: bytes) -> bool:
    """Whether this is a batch from a client of that version, which need not name its version."""
    version = Headers(scope=scope).get("mcp-protocol-version", BATCH_VERSION)
    return scope["method"] == "POST" and version == BATCH_VERSION and body.lstrip()[:1] == b"["


async def answer_batch(app: ASGIApp, scope: Scope, body: bytes, receive: Receive) -> Response:
    """Give `app` each message in turn, as a request of its own, and gather the answers.

    So each is admitted and counted against the rate limits as it would be alone.
    """
    messages = load_json(body)
    if not 0 < len(messages) <= MAX_BATCH or not all(isinstance(one, dict) for one in messages):
        advice = f"Send one JSON-RPC message, or a batch of 1 to {MAX_BATCH}, each as an object."
        raise Refusal(422, "invalid_request", advice)
    answers = []
    for place, message in enumerate(messages):
        response = await _response_to(app, scope, message, receive)
        if place == 0 and response.status_code in (401, 403, 421):  # a bad token, origin or host
            return response
        is_request = "method" in message and "id" in message
        if is_request or response.status_code == 400:
            answers.append(_answer_in(response, message))
    if not answers:
        return Response(status_code=202)
    return Response(json.dumps(answers), media_type=JSONResponse.media_type)


async def _response_to(
    app: ASGIApp, scope: Scope, message: dict[str, Any], receive: Receive
) -> Response:
    sent: list[Message] = []

    async def keep(part: Message) -> None:
        sent.append(part)

    own_scope = dict(scope)
    await app(own_scope, with_body(own_scope, json.dumps(message).encode(), receive), keep)
    start, *parts = sent
    content = b"".join(part.get("body", b"") for part in parts)
    return Response(content, start["status"], Headers(raw=start["headers"]))


def _answer_in(response: Response, message: dict[str, Any]) -> dict[str, Any]:
    """The JSON-RPC answer in a response, with the id that matches it to its request."""
    is_json = response.headers.get("content-type", "").startswith(JSONResponse.media_type)
    answer: dict[str, Any] = json.loads(bytes(response.body) or "{}") if is_json else {}
    if "jsonrpc" not in answer:
        text = f"The call was refused with HTTP {response.status_code}."
        answer = {"error": {"code": _SERVER_ERROR, "message": text, "data": answer}}
    return answer | {"jsonrpc": "2.0", "id": message.get("id")}
