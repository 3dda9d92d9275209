"""Tags and filters of the trail and of search results."""

from dataclasses import replace
from typing import Any

from django import template
from django.utils.safestring import SafeString

from cards.search import Result, matching_spans
from pairgora_common.titles import excerpt_of
from website.templatetags.pages import line_html
from website.trail_filters import Filters

register = template.Library()

PASSAGE = 200  # characters
_LEAD_IN = 60  # of them, before the first matched word


@register.simple_tag
def trail_url(filters: Filters, **changes: Any) -> str:
    """The trail with some filters changed, and the others kept."""
    return replace(filters, **changes).url


@register.filter
def highlighted(line: str, focus: str) -> SafeString:
    return line_html(line, matching_spans(line, focus))


@register.filter
def matching_passage(result: Result) -> tuple[str, str] | None:
    """A form field's name and line, if that line shows more of the match than the front does."""
    words = [word.lower() for word in result.matched]

    def count(text: str) -> int:
        return sum(map(text.lower().__contains__, words))

    lines = [(name, line) for name, text in result.card.back.items() for line in text.splitlines()]
    name, line = max(lines, key=lambda found: count(found[1]), default=("", ""))
    if count(line) <= count(result.card.front[: 2 * PASSAGE]):
        return None
    first = min(at for word in words if (at := line.lower().find(word)) >= 0)
    start = line.rfind(" ", 0, max(first - _LEAD_IN, 0)) + 1 if len(line) > PASSAGE else 0
    return name, ("… " if start else "") + excerpt_of(line[start:], PASSAGE)
