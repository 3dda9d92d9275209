"""Tags and filters that the site's pages share."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from urllib.parse import urlsplit

from django import template
from django.template.context import Context
from django.utils import timezone
from django.utils.dateformat import format as format_date
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.timesince import timesince

from cards.models import Card
from community.notifications.wording import headline_of
from community.review_queue import waiting_count
from core.links import absolute_url
from core.markdown.rendering import Renderer
from pairgora_common import titles
from pairgora_common.secrets import checks
from pairgora_common.text import compact_json
from pairs.models import Steering
from pairs.steering import VERDICT_LABELS
from website.emblem import emblem_of
from website.forms.writing import CardForm, label_of, stated_back
from website.views.symptoms import ShownSymptom, previewed_symptoms

register = template.Library()
register.filter("emblem", emblem_of)
register.filter(headline_of)
register.filter(stated_back)
register.filter(waiting_count)
register.filter("plain", titles.without_code_marks)

RECENT = timedelta(days=7)
TIME_FORMATS = {"date": "j M Y", "time": "H:i e", "datetime": "j M Y, H:i e"}


@register.simple_tag(takes_context=True)
def markdown(context: Context, text: object) -> SafeString:
    """Render Markdown. All the texts of a page share one renderer, and so one time budget."""
    renderer = vars(context["request"]).setdefault("_markdown", Renderer())
    html = renderer.render(text if isinstance(text, str) else compact_json(text))
    return format_html('<div class="prose" dir="auto">{}</div>', html)


@register.filter
def with_code(text: str) -> SafeString:
    """One line of text, with only its `code` marked up."""
    return line_html(text)


def line_html(line: str, marked: Sequence[tuple[int, int]] = ()) -> SafeString:
    """One line as HTML, with its `code` marked up and the sorted ranges `marked` highlighted."""

    def html(start: int, end: int) -> str:
        pieces = []
        for low, high in marked:
            if (low := max(low, start)) < (high := min(high, end)):
                pieces += [escape(line[start:low]), f"<mark>{escape(line[low:high])}</mark>"]
                start = high
        return "".join([*pieces, escape(line[start:end])])

    pieces, done = [], 0
    for span in titles.code_spans(line):
        pieces += [html(done, span.start()), f"<code>{html(*span.span('text'))}</code>"]
        done = span.end()
    return mark_safe("".join([*pieces, html(done, len(line))]))


@register.filter
def after_title(card: Card) -> str:
    """The front without its first sentence, if the title has shown all of that."""
    return card.front if card.given_title else titles.after_title(card.front)


@register.filter
def own_symptoms(card: Card) -> list[ShownSymptom]:
    return previewed_symptoms(card)


@register.filter
def as_code_block(text: str) -> str:
    """Markdown that shows the text as it is, whatever fences it holds."""
    return "\n".join(f"    {line}" for line in text.splitlines())


@register.filter
def excerpt(text: str, length: int) -> str:
    """The start of a Markdown text as one line, cut between words where it can be."""
    return titles.excerpt_of(text, length)


@register.filter
def field_label(name: str) -> str:
    return label_of(name)


@register.filter
def local(moment: datetime, style: str = "date") -> SafeString:
    """A time element in UTC, which local-times.js rewrites in the reader's time zone."""
    text = format_date(moment, TIME_FORMATS[style])
    return format_html(
        '<time datetime="{}" data-style="{}">{}</time>', moment.isoformat(), style, text
    )


@register.filter
def when(moment: datetime) -> SafeString:
    """How long ago a recent moment was, or the date of an older one."""
    age = timezone.now() - moment
    if age >= RECENT:
        return local(moment)
    words = "just now" if age < timedelta(minutes=1) else f"{timesince(moment, depth=1)} ago"
    return format_html('<time datetime="{}">{}</time>', moment.isoformat(), words)


@register.filter
def verdict_label(steering: Steering) -> str:
    return VERDICT_LABELS.get(steering.action, "")


@register.inclusion_tag("site/nav_link.html", takes_context=True)
def nav_link(
    context: Context, path: str, label: str, exact: bool = False, count: int = 0
) -> dict[str, object]:
    here = getattr(context.get("request"), "path", "")
    current = here == path or (not exact and here.startswith(f"{path}/"))
    return {"path": path, "label": label, "current": current, "count": count}


@register.filter
def pairs(fields: dict[str, object]) -> list[tuple[str, object]]:
    """A dictionary's items. In a template, `fields.items` would find a key named "items"."""
    return list(fields.items())


@register.filter
def ref_origin(ref: dict[str, str]) -> str:
    """A ref's kind and host, since its title may claim anything."""
    url = ref.get("url", "")
    if url.startswith(absolute_url("/cards/")):
        return "a Card"
    kind = "" if ref["type"] == "other" else ref["type"]
    return " · ".join(filter(None, [kind, urlsplit(url).hostname]))


@register.filter
def privacy_warnings(card: Card) -> list[str]:
    """What in a Card's text may be personal, with each field named by its label."""
    fields = {"front": card.front, "form_fields": card.form_fields, "refs": card.refs}
    fields |= {"title": card.given_title, "symptoms": card.given_symptoms}
    return [CardForm(None, card).in_own_words(one) for one in checks.privacy_warnings(fields)]


@register.filter
def indented(text: str) -> str:
    """Keeps the lines of a text inside their Markdown list item."""
    return text.replace("\n", "\n  ")
