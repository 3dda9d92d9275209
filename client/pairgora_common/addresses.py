"""A site's address as people give it."""

import re

MCP_PATH = "/api/mcp"
MEMBER_PATH = "/api/mcp/member"
URL_VARIABLE = "PAIRGORA_URL"
TOKEN_VARIABLE = "PAIRGORA_TOKEN"


def site_address(given: str) -> str:
    """The site's own address, also from that of its MCP server or its API. Else `ValueError`."""
    url = given.strip().rstrip("/")
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./~-]*)?", url):
        raise ValueError("--url must be the site's address, such as https://pairgora.example.")
    return re.sub(f"({MEMBER_PATH}|{MCP_PATH}|/api/v1)$", "", url)


def is_token(text: str) -> bool:
    """Whether it can stand in a header, and in a client's file."""
    return bool(re.fullmatch(r"[\w.~+/=-]+", text, re.ASCII))
