"""The gate before an MCP server: it authenticates, and normalises what clients send."""

from dataclasses import dataclass
from typing import Any

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from core.asgi import client_address, read_body, with_body
from mcp_app.jsonrpc_batches import BATCH_VERSION, answer_batch, is_batch
from mcp_app.oauth.audiences import challenge_for
from mcp_app.server import ARGUMENTS, CALL, INNER_PATH
from mcp_app.threads import in_thread
from mcp_app.tools.definition import Call, Service
from pairgora_common.errors import Refusal
from pairgora_common.jsondata import clean_json, load_json
from pairgora_common.text import compact_json

_PARSE_ERROR, _INVALID_REQUEST = -32700, -32600


@dataclass(frozen=True)
class Gate:
    """Authenticates a request, and passes it on to an MCP server.

    A bad token gets HTTP 401. With `challenge` a missing one does too, which starts an OAuth flow.
    """

    path: str
    service: Service[Any]
    server: ASGIApp
    challenge: bool = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope = {**scope, "path": INNER_PATH, "raw_path": INNER_PATH.encode()}
        credential = self.service.credential_in(Headers(scope=scope))
        try:
            who = (
                await in_thread(lambda: self.service.from_header(credential))
                if credential
                else None
            )
            body = await read_body(scope, receive)
            if self.challenge and not credential:
                message = "This address needs a credential: sign in with OAuth, or send a token."
                raise Refusal(401, "credential_required", message)
            if is_batch(scope, body):
                response = await answer_batch(self, scope, body, receive)
                await response(scope, receive, send)
                return
            if scope["method"] == "POST":
                body, scope[ARGUMENTS] = _split_off_arguments(body)
        except Refusal as refusal:
            await self._refuse(refusal, had_token=bool(credential))(scope, receive, send)
            return

        scope[CALL] = Call(who, client_address(scope))
        headers = MutableHeaders(scope=scope)
        headers["accept"] = "application/json, text/event-stream"
        headers["content-type"] = "application/json"
        del headers["mcp-session-id"]
        await self.server(scope, with_body(scope, body, receive), send)

    def _refuse(self, refusal: Refusal, *, had_token: bool) -> Response:
        reply = self.service.error_reply(refusal)
        if refusal.status == 401:
            challenge = challenge_for(self.path, bad_token=had_token)
            return JSONResponse(reply, 401, {"WWW-Authenticate": challenge})
        if refusal.retry_after:
            return JSONResponse(reply, refusal.status, {"Retry-After": str(refusal.retry_after)})
        # No message could be read, so the answer is JSON-RPC's own, which clients know to show.
        code = _PARSE_ERROR if refusal.code == "invalid_json" else _INVALID_REQUEST
        failure = {"code": code, "message": refusal.message, "data": reply}
        status = 413 if refusal.status == 413 else 400
        return JSONResponse({"jsonrpc": "2.0", "id": None, "error": failure}, status)


def _split_off_arguments(body: bytes) -> tuple[bytes, object]:
    """Return the message without a tool call's arguments, and those arguments.

    The SDK would reject a lone surrogate or arguments sent as a string, with text that quotes them.
    So they go around it, to our own cleaning.
    """
    message, arguments = load_json(body), None
    if not isinstance(message, dict):
        advice = f"Send one JSON-RPC message as an object; only MCP {BATCH_VERSION} has batches."
        raise Refusal(422, "invalid_request", advice)
    if message.get("method") == "tools/call" and isinstance(message.get("params"), dict):
        arguments = message["params"].pop("arguments", None)
    return compact_json(clean_json(message)).encode(), arguments
