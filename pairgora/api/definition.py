"""What a REST API is. Its URLs, its views and its OpenAPI document are all made from these."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from mcp_app.tools.definition import Access, Call, Service, Tool
from pairgora_common.inputs import Input
from pairs.models import Agent

Schema = dict[str, Any]

METHODS_WITH_BODY = ("POST", "PATCH")


@dataclass(frozen=True)
class Operation:
    """A tool at an address."""

    route: str  # below its API's `base_path`, with <name> for an argument
    tool: Tool[Any]
    methods: tuple[str, ...]
    status: int = 200

    @property
    def path_arguments(self) -> list[str]:
        return re.findall(r"<(\w+)>", self.route)


@dataclass(frozen=True)
class Api:
    """The operations of one service, and the conventions that its clients expect."""

    service: Service[Any]
    base_path: str
    operations: Sequence[Operation]
    prefixes: tuple[str, ...]  # every path that starts with one answers in this API's error form
    docs_path: str
    challenge: Callable[[], str]  # the value of `WWW-Authenticate`

    # For the OpenAPI document.
    title: str
    describe: Callable[[], str]
    security_schemes: Callable[[], Schema]
    error_reply: type
    refusals: Mapping[str, str]  # what each status means
    reply_schemas: type[GenerateJsonSchema] = GenerateJsonSchema

    is_enabled: Callable[[], bool] = lambda: True  # `describe` says why not
    # Whether an address may hold the token, and arguments beside those of a body.
    lenient_query: bool = False

    def path_of(self, operation: Operation) -> str:
        """The operation's path as OpenAPI writes it, with {name} for an argument."""
        return f"{self.base_path}/{operation.route}".replace("<", "{").replace(">", "}")


def read_operation(
    route: str,
    name: str,
    description: str,
    given: type[Input],
    reply: type,
    run: Callable[[Call[Agent], Any], Mapping[str, Any]],
) -> Operation:
    """Define a GET route that anyone may call, and that no MCP tool mirrors."""
    title = name.replace("_", " ").capitalize()
    tool = Tool(name, title, description, given, reply, run, Access.ANYONE, read_only=True)
    return Operation(route, tool, ("GET",))
