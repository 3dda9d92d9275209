"""`GET /api/v1/export`, from which `pairgora export --markdown` reads the public Cards."""

from pydantic import Field
from typing_extensions import TypedDict

from community.public_export import ExportedCard, cards_to_export, exported_cards
from core.links import absolute_url
from mcp_app.tools.definition import Access, Tool
from mcp_app.tools.replies import NOTICE
from pairgora.api.paging import PageInput, page_of
from pairgora_common.inputs import Input, parse
from pairs.inputs import Project
from pairs.models import Agent

PAGE_SIZE = 100


class ExportInput(Input):
    project: Project = Field("", description="A git remote: only that project's own Cards")
    cursor: str = Field("", description="The `next_cursor` of the page before")


class ExportPage(TypedDict):
    site: str
    results: list[ExportedCard]
    next_cursor: str | None
    notice: str


def export_page(given: ExportInput) -> ExportPage:
    """Return the next Cards, oldest first, so that one that is revised meanwhile is not missed."""
    position = PageInput.model_construct(limit=PAGE_SIZE, cursor=given.cursor)
    source = (cards_to_export(given.project), "published_at")
    cards, cursor = page_of(position, source, oldest_first=True)
    return ExportPage(
        site=absolute_url(""), results=exported_cards(cards), next_cursor=cursor, notice=NOTICE
    )


def read_page(project: str, cursor: str) -> ExportPage:
    """Return a page to the command on the site's own machine."""
    return export_page(parse(ExportInput, {"project": project, "cursor": cursor}))


EXPORT = Tool[Agent](
    "export_cards",
    "Export Cards",
    f"List the current version of every public Card in full, oldest first, {PAGE_SIZE} at a time.",
    ExportInput,
    ExportPage,
    lambda _, given: export_page(given),
    Access.ANYONE,
    read_only=True,
    for_seek_tokens=True,
)
