"""Every route of the REST API, from the definitions of the tools."""

import re
from dataclasses import dataclass

from mcp_app.tools.community import COMMUNITY
from mcp_app.tools.definition import Tool
from pairgora.api.hints import HINTS
from pairgora.api.reading import READS
from pairs.models import Agent

BASE_PATH = "/api/v1"


@dataclass(frozen=True)
class Operation:
    route: str  # below `BASE_PATH`, with <name> for an argument
    tool: Tool[Agent]
    methods: tuple[str, ...]

    @property
    def path_arguments(self) -> list[str]:
        return re.findall(r"<(\w+)>", self.route)


def _mirror(tool: Tool[Agent]) -> Operation:
    """Every tool takes a POST. One that only reads, and needs no argument, takes a GET too."""
    is_plain_read = tool.read_only and "required" not in COMMUNITY.schema_of(tool)
    methods = ("POST", "GET") if is_plain_read else ("POST",)
    return Operation(tool.name.removeprefix("pairgora_"), tool, methods)


OPERATIONS = [
    *map(_mirror, COMMUNITY.tools),
    *(Operation(route, tool, ("GET",)) for route, tool in READS.items()),
    *(Operation(route, tool, (method,)) for (route, method), tool in HINTS.items()),
]
