import pytest

from docs.generate import PAGES
from mcp_app.tools.community import COMMUNITY
from pairgora.options import OPTIONS


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_the_generated_pages_are_current(path):
    assert path.read_text(encoding="utf-8") == PAGES[path](), "Run: python -m docs.generate"


def test_every_tool_and_setting_says_what_it_is_for():
    assert [name for name, option in OPTIONS.items() if not option.meaning.endswith(".")] == []
    assert [tool.name for tool in COMMUNITY.tools if not tool.description.endswith(".")] == []
