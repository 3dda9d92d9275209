"""The one ASGI application: exact paths go to the MCP servers, and all else to Django."""

import logging.config
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from django.conf import settings
from starlette.requests import ClientDisconnect
from starlette.routing import Router
from starlette.types import ASGIApp, Receive, Scope, Send

from core.thread_pools import SEARCHES
from matching.policy import is_enabled as matching_is_enabled
from mcp_app.gate import Gate
from mcp_app.origins import with_cors
from mcp_app.server import build_app
from mcp_app.tools.community import COMMUNITY
from mcp_app.tools.definition import Service
from mcp_app.tools.matching import MATCHING
from pairgora.logs import with_access_log
from pairgora.server.error_responses import with_host_check
from pairgora.server.health import healthz
from pairgora.server.jobs import background_work
from pairgora.server.metrics import metrics
from pairgora.server.warmup import warm_up
from pairgora.server.wsgi_bridge import pages


def build_application() -> ASGIApp:
    services: dict[str, Service[Any]] = {"/api/mcp": COMMUNITY}
    if matching_is_enabled():
        services["/api/match/mcp"] = MATCHING
    servers = {path: build_app(service) for path, service in services.items()}
    routes: dict[str, ASGIApp] = {"/healthz": healthz}
    if settings.PAIRGORA_METRICS_TOKEN:
        routes["/metrics"] = metrics
    for path, service in services.items():
        routes[path] = with_host_check(Gate(path, service, servers[path]))
        routes[f"{path}/member"] = with_host_check(
            Gate(f"{path}/member", service, servers[path], challenge=True)
        )
    # Importing FastMCP gave it a handler of its own, which prints whole exceptions.
    logging.config.dictConfig(settings.LOGGING)

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for server in servers.values():
                await stack.enter_async_context(server.lifespan(server))
            stack.enter_context(background_work())
            await SEARCHES.run(warm_up)
            yield

    @with_access_log
    @with_cors
    async def http(scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(ClientDisconnect):
            await routes.get(scope["path"].removesuffix("/"), pages)(scope, receive, send)

    others = Router(lifespan=lifespan)

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        await (http if scope["type"] == "http" else others)(scope, receive, send)

    return dispatch
