"""A FastMCP server built from a service's tool definitions."""

import logging
from importlib.metadata import version
from typing import Any

import fastmcp
from django.conf import settings
from fastmcp.server.dependencies import get_http_request
from fastmcp.server.http import StarletteWithLifespan
from fastmcp.tools import Tool as FastMCPTool
from fastmcp.tools import ToolResult
from fastmcp.utilities.versions import VersionSpec
from mcp.types import TextContent, ToolAnnotations
from pydantic import PrivateAttr
from pydantic_core import to_json

from mcp_app.origins import allowed_origins
from mcp_app.threads import in_thread
from mcp_app.tools.definition import Service, Tool
from pairgora_common.errors import Refusal, internal_error

logger = logging.getLogger(__name__)

INNER_PATH = "/mcp"
# Where the gate leaves the caller and the raw arguments, in the ASGI scope.
CALL, ARGUMENTS = "pairgora.call", "pairgora.arguments"


class _DefinedTool(FastMCPTool):
    """A `Tool` as FastMCP serves it.

    FastMCP's own function tools would publish unions, and answer with raw validator text.
    """

    _service: Service[Any] = PrivateAttr()
    _tool: Tool[Any] = PrivateAttr()

    async def run(self, arguments: dict[str, Any]) -> ToolResult:
        scope, service = get_http_request().scope, self._service
        failed = True
        try:
            reply = await in_thread(
                lambda: service.call(self._tool, scope[ARGUMENTS], scope[CALL]),
                self._tool.pool,
            )
            failed = False
        except Refusal as refusal:
            reply = service.error_reply(refusal)
        except Exception:
            logger.exception("%s failed", self.name)
            reply = service.error_reply(internal_error())
        scope["state"]["log"] = f"{self.name} {'refused' if failed else 'ok'}"
        text = TextContent(type="text", text=to_json(reply).decode())
        # The constructor would copy the reply through JSON once more.
        return ToolResult.model_construct(
            content=[text], structured_content=dict(reply), is_error=failed
        )


class _Server(fastmcp.FastMCP):
    """A server whose tools are the same for every caller, and never change."""

    tools_by_name: dict[str, _DefinedTool]

    async def get_tool(self, name: str, version: VersionSpec | None = None) -> FastMCPTool | None:
        """Look a tool up, without the tasks in which FastMCP would ask its providers."""
        return self.tools_by_name.get(name)


def _published(service: Service[Any], tool: Tool[Any]) -> _DefinedTool:
    # No output schema: the npm clients throw when an error result does not match it.
    published = _DefinedTool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        parameters=service.schema_of(tool),
        annotations=ToolAnnotations(
            read_only_hint=tool.read_only,
            idempotent_hint=tool.idempotent,
            destructive_hint=tool.destructive,
            open_world_hint=True,
        ),
        meta={"anthropic/alwaysLoad": True} if tool.always_loaded else None,
    )
    published._service, published._tool = service, tool
    return published


def build_app(service: Service[Any]) -> StarletteWithLifespan:
    """Build a stateless MCP server. Put `mcp_app.gate.Gate` before it, and enter its lifespan."""
    # With this on, anonymous callers could hold streams open and block a shutdown.
    fastmcp.settings.enable_subscriptions_listen = False
    fastmcp.settings.telemetry_mode = "off"
    tools = {tool.name: _published(service, tool) for tool in service.tools}
    server = _Server(
        service.name,
        service.instructions,
        version=version("pairgora"),
        tools=list(tools.values()),
        mask_error_details=True,
        dereference_schemas=False,
    )
    server.tools_by_name = tools
    for prompt in service.prompts:
        server.prompt(prompt)
    return server.http_app(
        path=INNER_PATH,
        stateless_http=True,
        json_response=True,
        host_origin_protection=True,
        allowed_hosts=settings.ALLOWED_HOSTS,
        allowed_origins=[settings.PAIRGORA_PUBLIC_URL, *allowed_origins()],
    )
