"""Reading Markdown as people write it, and finding a Card's fields in it."""

from pairgora_client.readers.markdown.blocks import in_parts, outside_code
from pairgora_client.readers.markdown.dialects import cleaned, embedded
from pairgora_client.readers.markdown.entries import Entry, take_entries, take_topics
from pairgora_client.readers.markdown.forms import (
    answered_card,
    card_of,
    entry_card,
    title_of,
    topic_card,
)
from pairgora_client.readers.markdown.front_matter import split_front_matter
from pairgora_client.readers.markdown.leads import lead_of, plain, sentence
from pairgora_client.readers.markdown.links import with_inline_links
from pairgora_client.readers.markdown.outline import Section, outline_of, take_title
from pairgora_client.readers.markdown.properties import Properties, properties_of
from pairgora_client.readers.markdown.templates import has_own_text, is_template

__all__ = [
    "Entry",
    "Properties",
    "Section",
    "answered_card",
    "card_of",
    "cleaned",
    "embedded",
    "entry_card",
    "has_own_text",
    "in_parts",
    "is_template",
    "lead_of",
    "outline_of",
    "outside_code",
    "plain",
    "properties_of",
    "sentence",
    "split_front_matter",
    "take_entries",
    "take_title",
    "take_topics",
    "title_of",
    "topic_card",
    "with_inline_links",
]
