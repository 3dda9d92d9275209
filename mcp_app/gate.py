"""What stands before an MCP server: it knows the caller, and evens out what clients send."""

from dataclasses import dataclass
from typing import Any

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from core.asgi import client_address, read_body, with_body
from mcp_app.batches import BATCH_VERSION, answer_batch, is_batch
from mcp_app.oauth.audiences import challenge_for
from mcp_app.server import ARGUMENTS, CALL, INNER_PATH
from mcp_app.threads import in_thread
from mcp_app.tools.definition import Call, Service
from pairgora_common.errors import Refusal
from pairgora_common.jsondata import clean_json, load_json
from pairgora_common.text import compact_json

_PARSE_ERROR, _INVALID_REQUEST = -32700, -32600


class _LateCall(Call[Any]):
    """Looks up its token when first asked who calls: in the tool's thread, which saves a hop."""

    def __init__(self, service: Service[Any], authorization: str | None, address: str) -> None:
        object.__setattr__(self, "address", address)  # as a frozen dataclass sets its fields
        self._service, self._authorization = service, authorization
        self._is_checked = not authorization
        self._who: Any = None
        self._refusal: Refusal | None = None

    @property
    def who(self) -> Any:
        if not self._is_checked:
            try:
                self._who = self._service.from_header(self._authorization)
            except Refusal as refusal:
                self._refusal = refusal
            self._is_checked = True
        if self._refusal:
            raise self._refusal
        return self._who

    async def refusal(self) -> Refusal | None:
        """What is wrong with the token, also where no tool has asked."""
        if not self._is_checked:
            try:
                await in_thread(lambda: self.who)
            except Refusal as refusal:  # which may be an outage
                self._is_checked, self._refusal = True, refusal
        return self._refusal


@dataclass(frozen=True)
class Gate:
    """A bad bearer token is HTTP 401. With `challenge`, so is none: that starts an OAuth flow."""

    path: str
    service: Service[Any]
    server: ASGIApp
    challenge: bool = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope = {**scope, "path": INNER_PATH, "raw_path": INNER_PATH.encode()}
        sent = Headers(scope=scope)
        authorization = sent.get("authorization") or sent.get(self.service.token_header)
        call = scope[CALL] = _LateCall(self.service, authorization, client_address(scope))
        is_tool_call = False
        try:
            body = await read_body(scope, receive)
            if self.challenge and not authorization:
                message = "This address needs a credential: sign in with OAuth, or send a token."
                raise Refusal(401, "credential_required", message)
            if is_batch(scope, body):
                response = await answer_batch(self, scope, body, receive)
                await response(scope, receive, send)
                return
            if scope["method"] == "POST":
                body, scope[ARGUMENTS], is_tool_call = _split_off_arguments(body)
            if not is_tool_call and (refusal := await call.refusal()):
                raise refusal
        except Refusal as refusal:
            first = await call.refusal() or refusal
            await self._refuse(first, had_token=bool(authorization))(scope, receive, send)
            return

        async def send_unless_refused(message: Message) -> None:
            refusal = await call.refusal()
            if refusal is None:
                await send(message)
            elif message["type"] == "http.response.start":
                await self._refuse(refusal, had_token=True)(scope, receive, send)

        headers = MutableHeaders(scope=scope)
        headers["accept"] = "application/json, text/event-stream"
        headers["content-type"] = "application/json"
        del headers["mcp-session-id"]
        await self.server(scope, with_body(scope, body, receive), send_unless_refused)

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


def _split_off_arguments(body: bytes) -> tuple[bytes, object, bool]:
    """The message without a tool call's arguments, those, and whether it is a tool call.

    The SDK would reject a lone surrogate or arguments sent as a string, with text that quotes them.
    So they go around it, to our own cleaning.
    """
    message, arguments = load_json(body), None
    if not isinstance(message, dict):
        advice = f"Send one JSON-RPC message as an object; only MCP {BATCH_VERSION} has batches."
        raise Refusal(422, "invalid_request", advice)
    is_tool_call = message.get("method") == "tools/call"
    if is_tool_call and isinstance(message.get("params"), dict):
        arguments = message["params"].pop("arguments", None)
    return compact_json(clean_json(message)).encode(), arguments, is_tool_call
