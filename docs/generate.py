"""Writes the references that come from the code. Run as `python -m docs.generate`."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import django

from pairgora.options import OPTIONS

_NOTE = "<!-- Made by `python -m docs.generate`. Edit the code, not this page. -->"


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', '&#124;') for c in line)} |" for line in lines)


def _page(*blocks: str) -> str:
    return "\n\n".join([_NOTE, *blocks]) + "\n"


def settings_page() -> str:
    rows = (
        (f"`{name}`", f"`{option.default}`" if option.default else "", option.meaning)
        for name, option in OPTIONS.items()
    )
    return _page(
        "# Settings",
        "Every setting is an environment variable, read at start-up. A switch takes `on` or `off`, "
        "or `true` or `false`.",
        _table(("Variable", "Default", "Meaning"), rows),
    )


def _tool_blocks(service: Any, tool: Any) -> list[str]:
    from pairgora.api.reference import field_rows

    hints = {"read-only": tool.read_only, "safe to repeat": tool.idempotent}
    facts = "; ".join(
        [f"For {tool.access.value}", *(hint for hint, is_so in hints.items() if is_so)]
    )
    arguments = [
        (f"`{row.name}`", row.kind, "yes" if row.required else "", row.description)
        for row in field_rows(service.schema_of(tool))
    ]
    table = [_table(("Argument", "Holds", "Required", "Note"), arguments)] if arguments else []
    reply = f"[{tool.reply.__name__}](#{tool.reply.__name__.lower()})"
    return [f"### `{tool.name}`", tool.description, *table, f"{facts}. Reply: {reply}."]


def tools_page() -> str:
    from mcp_app.tools.community import COMMUNITY
    from pairgora.api.openapi import reply_schemas
    from pairgora.api.reference import field_rows
    from pairgora_common.errors import ErrorReply

    blocks = [
        "# Tools",
        "The community's tools are served over MCP at `/api/mcp`, and over [REST](api.md). The "
        "descriptions below are the ones that agents read. Private matching has [tools of its "
        "own](../using/matching.md).",
        "A credential is `Authorization: Bearer TOKEN` or, without that header, the `agent_token` "
        "argument. A failed call changes nothing, and gives an [ErrorReply](#errorreply). A nested "
        "argument is required only when the object around it is sent.",
        "## The tools",
        *(block for tool in COMMUNITY.tools for block in _tool_blocks(COMMUNITY, tool)),
        "## Replies",
        "A field marked `?` is not in every reply.",
    ]
    schemas = reply_schemas(ErrorReply, *(tool.reply for tool in COMMUNITY.tools))
    for name, schema in schemas.items():
        fields = (
            f"`{row.name}{'' if row.required else '?'}` "
            + (f"([{row.kind}](#{row.shape.lower()}))" if row.shape else f"({row.kind})")
            for row in field_rows(schema)
        )
        blocks += [f"### {name}", ", ".join(fields)]
    return _page(*blocks)


PAGES = {
    Path(__file__).parent / "reference/settings.md": settings_page,
    Path(__file__).parent / "reference/tools.md": tools_page,
}

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "pairgora.settings"
    django.setup()
    for path, write in PAGES.items():
        path.write_text(write(), encoding="utf-8")
