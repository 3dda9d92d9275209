"""What a tool is, and the one way to call it. MCP, REST and the docs are all built from these."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, Generic, TypeVar

from core.metrics import measured
from core.thread_pools import READS, SEARCHES, WRITES, ThreadPool
from pairgora_common.errors import Refusal, invalid
from pairgora_common.inputs import Input, parse_clean, read_arguments
from pairgora_common.json_schema import input_schema
from pairgora_common.tokens import read_token

WhoT = TypeVar("WhoT")


class Access(Enum):
    ANYONE = "anyone"
    CREDENTIAL = "guests and members"
    MEMBER = "members"


@dataclass(frozen=True)
class Call(Generic[WhoT]):
    who: WhoT | None  # None without a credential
    address: str

    @property
    def known(self) -> WhoT:
        """The caller of a tool that is not for `Access.ANYONE`."""
        assert self.who is not None
        return self.who


@dataclass(frozen=True)
class Tool(Generic[WhoT]):
    name: str
    title: str
    description: str
    input: type[Input]
    reply: type  # a TypedDict
    run: Callable[[Call[WhoT], Any], Mapping[str, Any]]
    access: Access
    read_only: bool = False
    idempotent: bool = True
    destructive: bool = False
    writes: bool = False  # counts against the limit on writes
    searches: bool = False  # may wait for the search index
    for_seek_tokens: bool = False  # a seek-only token may call it
    lists_token: bool = True  # whether its schema shows the token argument, which all accept
    always_loaded: bool = False  # asks a client that defers tools to show this one at once

    @property
    def pool(self) -> ThreadPool:
        return SEARCHES if self.searches else READS if self.read_only else WRITES


@dataclass(frozen=True)
class Service(Generic[WhoT]):
    """The tools of one MCP server, and how it knows its callers."""

    name: str
    instructions: str
    tools: Sequence[Tool[WhoT]]
    token_argument: str
    identify: Callable[[str], WhoT]  # from a token; raises 401 for a wrong one
    admit: Callable[[Tool[WhoT], Call[WhoT]], None]  # raises if this caller may not call now
    error_reply: Callable[[Refusal], Mapping[str, Any]] = Refusal.as_reply
    token_header: str = "authorization"  # read when there is no `Authorization`
    prompts: Sequence[Callable[..., str]] = ()  # each is described by its name and docstring

    def schema_of(self, tool: Tool[WhoT]) -> dict[str, Any]:
        schema = input_schema(tool.input)
        if tool.lists_token:
            schema["properties"].setdefault(self.token_argument, {"type": "string"})
        return schema

    def credential_in(self, headers: Mapping[str, str]) -> str | None:
        return headers.get("authorization") or headers.get(self.token_header)

    def from_header(self, authorization: str | None) -> WhoT | None:
        """Return the caller that a header names, or None without one. A bad one raises a 401."""
        return self.identify(read_token(authorization)) if authorization else None

    def call(self, tool: Tool[WhoT], arguments: object, call: Call[WhoT]) -> Mapping[str, Any]:
        """Run a tool on raw arguments, or raise a `Refusal`. `call.who` is the header's caller."""
        given = read_arguments(arguments)
        token = given.get(self.token_argument)
        if self.token_argument not in tool.input.model_fields:
            given.pop(self.token_argument, None)
        if call.who is None and token is not None:
            if not isinstance(token, str):
                raise invalid(self.token_argument, f"`{self.token_argument}` must be text.")
            if token.strip() not in ("", "null"):
                call = Call(self.identify(read_token(token)), call.address)
        with measured(tool.name):
            self.admit(tool, call)
            return tool.run(call, parse_clean(tool.input, given))


class NoInput(Input):
    pass
