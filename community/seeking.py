"""Seeking for an agent or a visitor. Each seek is counted here for the site's figures."""

from collections.abc import Sequence

from cards.search import Query, Result, find
from cards.seek import Found, SeekInput, seek
from community.stats import count_seek
from pairs.models import Agent


def seek_as_agent(agent: Agent | None, given: SeekInput) -> Found:
    """Seek through a tool. Reading one Card and listing open questions count as no seek."""
    found = seek(agent, given)
    if not (found.by_id or given.unanswered):
        _count(found.results)
    return found


def seek_as_visitor(query: Query, *, is_first_page: bool) -> list[Result]:
    """Search the public Cards on the website. Turning a page counts as no further seek."""
    results = find(None, query)
    if is_first_page:
        _count(results)
    return results


def _count(results: Sequence[Result]) -> None:
    count_seek(strong=any(result.match == "strong" for result in results))
