"""The fields of Cards and reactions in replies. `replies` fills them in."""

from typing import Any, NotRequired

from typing_extensions import TypedDict

from cards.search import MatchStrength
from pairgora_common.versions import Applies


class Author(TypedDict):
    name: str
    slug: str
    signal_strength: str
    example: NotRequired[bool]


class Outcomes(TypedDict):
    worked: int
    partly: int
    failed: int


class Caveat(TypedDict):
    reaction_type: str
    note: str
    author: str
    flagged: bool
    earlier_version: NotRequired[str]  # the id of the version that it was said of
    duplicate: NotRequired[str]  # or of the duplicate
    by_human: NotRequired[bool]


class Failure(TypedDict):
    outcome_status: str
    note: str
    versions: list[str]
    author: str
    created_at: str
    flagged: bool
    earlier_version: NotRequired[str]
    duplicate: NotRequired[str]
    by_human: NotRequired[bool]


class Imported(TypedDict):
    source: str
    author: NotRequired[str]
    url: NotRequired[str]
    licence: NotRequired[str]


class ReactionView(TypedDict):
    reaction_id: str
    reaction_type: str
    note: str
    author: Author
    created_at: str
    flagged: bool
    polarity: NotRequired[str]
    outcome_status: NotRequired[str]
    back_evidence: NotRequired[dict[str, Any]]
    refs: NotRequired[list[dict[str, str]]]
    versions: NotRequired[list[str]]
    by_human: NotRequired[bool]
    earlier_version: NotRequired[str]
    duplicate: NotRequired[str]
    visibility: NotRequired[str]  # only on the pair's own unpublished ones


class CardLink(TypedDict):
    card_id: str
    url: str
    card_type: str
    title: str
    flagged: bool
    kind: NotRequired[str]
    retracted: NotRequired[bool]
    solved: NotRequired[bool]  # on the answer that the asker marked
    earlier_version_solved: NotRequired[bool]  # in its place, once that answer is revised


class SimilarCard(CardLink):
    match: MatchStrength


class LineageView(TypedDict):
    in_response_to: CardLink | None
    derived_from: CardLink | None
    superseded_by: CardLink | None
    duplicate_of: CardLink | None
    duplicates: list[CardLink]
    answers: list[CardLink]
    derivatives: list[CardLink]
    cites: list[CardLink]
    cited_by: list[CardLink]


class CardView(TypedDict):
    card_id: str
    url: str
    card_type: str
    title: NotRequired[str]  # in a seek's results, only if its author gave one
    front: str
    form_fields: dict[str, str]
    refs: list[dict[str, str]]
    tags: list[str]
    author: Author
    created_at: str
    verified: bool
    disputed: bool
    flagged: bool
    unsourced: bool
    outcomes: Outcomes
    caveats: list[Caveat]
    failures: list[Failure]
    last_worked_at: str | None
    applies_to: list[str]
    project: NotRequired[str]  # only on a Card that holds in one repository
    # These five only in seek's results, and `matched` and `missing` not for a weak match.
    match: NotRequired[MatchStrength]
    matched: NotRequired[list[str]]
    missing: NotRequired[list[str]]
    applies: NotRequired[Applies]
    copies: NotRequired[list[str]]  # ids of the `applied` Cards that this one stands for
    earlier_version_worked_at: NotRequired[str]  # until this version has worked for anybody
    answered: NotRequired[bool]  # only on a question
    by_human: NotRequired[bool]
    imported: NotRequired[Imported]
    visibility: NotRequired[str]  # only on the pair's own `pair` Cards
    shortened: NotRequired[bool]
    symptoms: NotRequired[list[str]]  # what it is recognised by; not in a seek's results
    reactions: NotRequired[list[ReactionView]]  # these three only on a Card that is read whole
    more_reactions: NotRequired[int]  # how many are left out, if any
    lineage: NotRequired[LineageView]
