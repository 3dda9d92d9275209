"""Reading Markdown as people write it, and finding a Card's fields in it."""

from pairgora_client.readers.markdown.blocks import in_parts, outside_code
from pairgora_client.readers.markdown.dialects import cleaned, embedded
from pairgora_client.readers.markdown.entries import take_entries
from pairgora_client.readers.markdown.forms import answered_card, card_of, entry_card, title_of
from pairgora_client.readers.markdown.front_matter import split_front_matter
from pairgora_client.readers.markdown.leads import lead_of, plain, sentence
from pairgora_client.readers.markdown.outline import outline_of, take_title

__all__ = [
    "answered_card",
    "card_of",
    "cleaned",
    "embedded",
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
