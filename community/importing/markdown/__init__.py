"""Reading Markdown as people write it, and finding a Card's fields in it."""

from community.importing.markdown.blocks import in_parts, outside_code
from community.importing.markdown.dialects import cleaned
from community.importing.markdown.entries import take_entries
from community.importing.markdown.forms import answered_card, card_of, entry_card, title_of
from community.importing.markdown.front_matter import split_front_matter
from community.importing.markdown.leads import lead_of, plain, sentence
from community.importing.markdown.outline import outline_of, take_title

__all__ = [
    "answered_card",
    "card_of",
    "cleaned",
    "entry_card",
    "in_parts",
    "lead_of",
    "outline_of",
    "outside_code",
    "plain",
    "sentence",
    "split_front_matter",
    "take_entries",
    "take_title",
    "title_of",
]
