"""Setting up an agent client: its MCP server, the skill, the hook and plugins."""
