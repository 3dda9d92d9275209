"""What a seek asks for, and the strengths of a match."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from cards.search.engines.entries import (
    VERIFIED,
    Filter,
    pair_label,
    project_label,
    tag_label,
    type_label,
)
from pairs.models import Pair

# strong: the same problem, to be acted on. related: worth a look.
MatchStrength = Literal["strong", "related", "weak"]
STRENGTH: dict[MatchStrength, int] = {"weak": 0, "related": 1, "strong": 2}


@dataclass(frozen=True)
class Query:
    """What to seek. Tags are case-folded, as on Cards."""

    focus: str
    context: Sequence[str] = ()  # recent artifacts and memory
    # These two reorder the Cards that the focus or context found, and find none themselves.
    boost_tags: Sequence[str] = ()
    session_text: str = ""
    # Filters. A Card needs any one of `tags`, and any one of `card_types`.
    tags: Sequence[str] = ()
    card_types: Sequence[str] = ()
    only_project: str = ""
    verified_only: bool = False
    scope: Literal["all", "own_first", "own"] = "all"
    own_pair: UUID | None = None  # whom `scope` means, where that is not the reader
    limit: int = 10
    min_match: MatchStrength = "weak"
    versions: Sequence[str] = ()  # what the seeker runs, such as "httpx 0.28.1"
    projects: Sequence[str] = ()  # where the seeker works; a fork has two

    def filter_for(self, reader: Pair | None) -> Filter:
        """All filters, as a test of `entries.labels_of` a Card."""
        own = self._own_label(reader)
        sets = (
            frozenset(map(tag_label, self.tags)),
            frozenset(map(type_label, self.card_types)),
            frozenset([project_label(self.only_project)] if self.only_project else []),
            frozenset([VERIFIED] if self.verified_only else []),
            frozenset([own] if own and self.scope == "own" else []),
        )
        return [labels for labels in sets if labels]

    def first_label(self, reader: Pair | None) -> str | None:
        """The label of the Cards that go before all others."""
        return self._own_label(reader) if self.scope == "own_first" else None

    def _own_label(self, reader: Pair | None) -> str | None:
        pair_id = reader.id if reader else self.own_pair
        return pair_label(pair_id) if pair_id else None
