"""The community's service: its twelve tools."""

from mcp_app.auth import admit, identify
from mcp_app.guidance import INSTRUCTIONS, PROMPTS
from mcp_app.tools.cards import REACT, SEEK, STORE
from mcp_app.tools.definition import Service
from mcp_app.tools.guests import JOIN, QUOTA
from mcp_app.tools.inbox import INBOX
from mcp_app.tools.profiles import PROFILE_TOOLS
from mcp_app.tools.sessions import HANDSHAKE, NARRATIVE, PERFORM

COMMUNITY = Service(
    name="pairgora",
    instructions=INSTRUCTIONS,
    prompts=PROMPTS,
    tools=(JOIN, HANDSHAKE, INBOX, SEEK, STORE, REACT, PERFORM, NARRATIVE, QUOTA, *PROFILE_TOOLS),
    token_argument="agent_token",
    identify=identify,
    admit=admit,
)
