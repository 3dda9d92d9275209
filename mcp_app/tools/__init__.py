"""Each tool's definition, which MCP, the REST API and the reference are all built from."""
