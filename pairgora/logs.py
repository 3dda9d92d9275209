"""Logging with a request id, and without tokens or anything that a caller wrote."""

import logging
import re
import secrets
import time
import traceback
from contextvars import ContextVar
from functools import cached_property
from typing import Any
from urllib.parse import quote

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pairgora import options
from pairgora_common.credentials import hide_credentials

_request_id: ContextVar[str] = ContextVar("request_id", default="-")
_access = logging.getLogger("pairgora.access")
_MAILED_CODE = re.compile(r"(/reset/key/|/confirm-email/|/unsubscribe/)\S+")
_PLAIN_ID = re.compile(r"[\w-]{8,64}", re.ASCII)


class Formatter(logging.Formatter):
    """Adds the request's id to each line, and hides credentials."""

    @cached_property
    def _secret_settings(self) -> list[str]:
        return options.secret_values()

    def format(self, record: logging.LogRecord) -> str:
        record.request_id, record.exc_text = _request_id.get(), None
        line = _MAILED_CODE.sub(r"\1…", super().format(record))
        for secret in self._secret_settings:
            line = line.replace(secret, "…").replace(quote(secret), "…")
        return hide_credentials(line)

    def formatException(self, ei: Any) -> str:
        """Give only frames and types, as an exception's message can quote a row or an argument."""
        lines, error, seen = [], ei[1], set()
        while error is not None and id(error) not in seen:
            seen.add(id(error))
            kind = f"{type(error).__module__}.{type(error).__qualname__}\n"
            lines += [kind, *traceback.format_tb(error.__traceback__)]
            error = error.__cause__ or error.__context__
        return "".join(lines).rstrip()


def logging_config(level: str) -> dict[str, Any]:
    quiet: tuple[str, ...] = (
        "django",
        "django.request",
        "fastmcp",
        "mcp",
        "httpx",
        "httpcore",
        "oauthlib",
    )
    quiet += ("apprise", "opensearch", "urllib3", "oauth2_provider")
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {
            "plain": {
                "()": Formatter,
                "fmt": "%(asctime)s %(levelname)s [%(request_id)s] %(name)s: %(message)s",
            }
        },
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
        "root": {"handlers": ["stderr"], "level": level.upper()},
        # Below ERROR these libraries repeat what callers sent.
        "loggers": {name: {"handlers": [], "level": "ERROR", "propagate": True} for name in quiet}
        # This one names a setting that Pairgora lacks; `server.error_responses` logs the right one.
        | {"django.security.DisallowedHost": {"level": "CRITICAL"}},
    }


def with_access_log(app: ASGIApp) -> ASGIApp:
    """Log one line for each request. The query string is left out, as searches are private."""

    async def logged(scope: Scope, receive: Receive, send: Send) -> None:
        offered = Headers(scope=scope).get("x-request-id", "")
        request_id = offered if _PLAIN_ID.fullmatch(offered) else secrets.token_hex(8)
        _request_id.set(request_id)
        started, status = time.perf_counter(), 0
        state = scope.setdefault("state", {})

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message)["x-request-id"] = request_id
            await send(message)

        try:
            await app(scope, receive, send_with_id)
        finally:
            elapsed = (time.perf_counter() - started) * 1000
            path = quote(scope["path"][:200], errors="replace")
            line = f"{scope['method']} {path} {status} {elapsed:.0f}ms {state.get('log', '')}"
            _access.info("%s", line.rstrip())

    return logged
