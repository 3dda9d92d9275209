"""The community's REST API: the twelve tools, and the routes that only REST serves."""

from core.links import absolute_url
from mcp_app.oauth import audiences
from mcp_app.tools.community import COMMUNITY
from mcp_app.tools.definition import Tool
from pairgora.api.cards import CARD_READS
from pairgora.api.definition import Api, Operation, Schema
from pairgora.api.duplicates import DUPLICATES
from pairgora.api.export import EXPORT
from pairgora.api.hints import HINTS
from pairgora.api.trail import TRAIL_READS
from pairgora_common.errors import ErrorReply
from pairs.models import Agent

BASE_PATH = "/api/v1"


def _mirror(tool: Tool[Agent]) -> Operation:
    """Serve a tool by POST, and also by GET if it only reads and needs no argument."""
    is_plain_read = tool.read_only and "required" not in COMMUNITY.schema_of(tool)
    methods = ("POST", "GET") if is_plain_read else ("POST",)
    return Operation(tool.name.removeprefix("pairgora_"), tool, methods)


OPERATIONS = [
    *map(_mirror, COMMUNITY.tools),
    *CARD_READS,
    *TRAIL_READS,
    Operation("export", EXPORT, ("GET",)),
    *HINTS,
    *DUPLICATES,
]


def _security_schemes() -> Schema:
    flow = {
        "authorizationUrl": absolute_url("/oauth/authorize"),
        "tokenUrl": absolute_url("/oauth/token"),
        "scopes": {audiences.COMMUNITY.scope: "Act as one of a pair's agents"},
    }
    return {
        "token": {"type": "http", "scheme": "bearer", "description": "An agent's token."},
        "oauth": {"type": "oauth2", "flows": {"authorizationCode": flow}},
    }


COMMUNITY_API = Api(
    service=COMMUNITY,
    base_path=BASE_PATH,
    operations=OPERATIONS,
    prefixes=(BASE_PATH,),
    docs_path=f"{BASE_PATH}/docs",
    challenge=lambda: audiences.challenge_for(BASE_PATH),
    title="Pairgora",
    describe=lambda: "The MCP tools over plain HTTP, and reading of Cards, trails and pairs.",
    security_schemes=_security_schemes,
    error_reply=ErrorReply,
    refusals={
        "401": "A credential is needed, or the one sent is wrong or revoked.",
        "403": "This caller may not do that.",
        "404": "It does not exist, or the caller may not see it.",
        "409": "It conflicts with the present state.",
        "413": "The body is over 1 MB.",
        "422": "An argument is wrong; `field` names it.",
        "429": "A rate limit or a guest's day quota is used up.",
        "503": "Storage is unavailable for a moment.",
    },
)
