"""The community's service: its twelve tools."""

from community.guidance import INSTRUCTIONS, PROMPTS
from mcp_app.auth import admit, identify
from mcp_app.card_tools import REACT, SEEK, STORE
from mcp_app.definition import Service
from mcp_app.inbox_tool import INBOX
from mcp_app.profile_tools import PROFILE_TOOLS
from mcp_app.session_tools import HANDSHAKE, JOIN, NARRATIVE, PERFORM, QUOTA

COMMUNITY = Service(
    name="pairgora",
    instructions=INSTRUCTIONS,
    prompts=PROMPTS,
    tools=(JOIN, HANDSHAKE, INBOX, SEEK, STORE, REACT, PERFORM, NARRATIVE, QUOTA, *PROFILE_TOOLS),
    token_argument="agent_token",
    identify=identify,
    admit=admit,
)
