"""How much two versions of a note have in common."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

from cards.models import Card
from pairgora_common.import_items import NOT_STATED, Item

# The share of the shorter text's phrases that an edit leaves, if the title stays too.
EDITED = 0.35
# The share of all phrases that must stay if the title changes. Notes from one template share less.
RETITLED = 0.7
_ENOUGH_PHRASES = 15  # to judge a note without its title
_READ = 20_000  # characters of a text


@dataclass(frozen=True)
class Content:
    title: str
    phrases: frozenset[tuple[str, str]]  # pairs of neighbouring words
    project: str
    symptoms: frozenset[str]

    @classmethod
    def of_card(cls, card: Card) -> Self:
        return cls._of(card.front, card.form_fields, card.project, card.given_symptoms)

    @classmethod
    def of_item(cls, item: Item) -> Self:
        """Read an item's Card, which has not been checked yet."""
        fields, symptoms = item.card.get("form_fields"), item.card.get("symptoms")
        return cls._of(
            str(item.card.get("front", "")),
            fields if isinstance(fields, dict) else {},
            str(item.card.get("project", "")),
            symptoms if isinstance(symptoms, list) else [],
        )

    @classmethod
    def _of(cls, front: str, fields: Mapping[str, Any], project: str, symptoms: list[Any]) -> Self:
        texts = (str(text)[:_READ] for text in (front, *fields.values()) if text != NOT_STATED)
        # The site completes a link's address, so that is left out.
        words = (plain_words(re.sub(r"\]\([^()\s]*\)", " ", text)) for text in texts)
        phrases = frozenset(phrase for one in words for phrase in pairwise(one))
        return cls(title_in(front), phrases, project, frozenset(map(str, symptoms)))

    def likeness(self, other: "Content") -> float:
        """Return from 0 to 1 how alike they are, or 0 if one cannot be an edit of the other."""
        if self.project and other.project and self.project != other.project:
            return 0
        shared = len(self.phrases & other.phrases)
        fewest = min(len(self.phrases), len(other.phrases))
        of_all = shared / max(1, len(self.phrases | other.phrases))
        if self.title == other.title:
            return of_all if shared >= EDITED * fewest else 0
        is_other_error = self.symptoms and other.symptoms and not self.symptoms & other.symptoms
        return 0 if is_other_error or fewest < _ENOUGH_PHRASES or of_all < RETITLED else of_all


def title_in(front: str) -> str:
    """Return a front's title, without the "(1)" that a note gets from a download's name."""
    title = re.split(r"(?<=[.?!])\s|\n", front[:140], maxsplit=1)[0]
    return " ".join(plain_words(re.sub(r" ?\(\d{1,3}\)\.?$", "", title)))


def plain_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
