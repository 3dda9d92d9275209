"""Tools, REST routes, pages and admin classes are thin doors onto the rules."""

import re

from tests.support.site import ROOT

DOORS = ("mcp_app/tools", "pairgora/api", "website/views", "website/admin", "website/templatetags")


def test_no_door_opens_a_transaction_or_queries_cards_itself():
    modules = [path for door in DOORS for path in (ROOT / door).rglob("*.py")]
    forbidden = re.compile(r"\bwriting\(|\batomic\(|\bCard\.objects\b")
    assert len(modules) > len(DOORS)
    assert [path.name for path in modules if forbidden.search(path.read_text("utf-8"))] == []
