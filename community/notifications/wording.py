"""The wording of a notice, for the inbox page, mail and chat posts."""

from dataclasses import dataclass
from datetime import timedelta

from cards.models import Card
from community.inbox import Item
from pairgora_common.text import one_line, shorten
from pairs.models import Notice, Pair

Kind = Notice.Kind

# News is sent once it is this old, so that a burst makes one mail even if clocks differ a little.
SETTLE = timedelta(seconds=2)
MAX_QUOTE = 280
_FLAGGED = "(text that reads like an order to an agent; see its page)"
_REACTIONS = {
    ("outcome", "worked"): "says your Card worked",
    ("outcome", "partly"): "says your Card partly worked",
    ("outcome", "failed"): "says your Card failed",
    ("outcome", "unrelated"): "had a different problem; check what your Card is recognised by",
    ("verify", ""): "reproduced your Card",
    ("caveat", ""): "added a caveat to your Card",
    ("counterexample", ""): "has a counterexample to your Card",
}
_BY_ANOTHER_CARD = {
    Kind.ANSWER: "answered your question",
    Kind.SYNTHESIS: "cited your Card",
    Kind.REVISED: "revised your Card",
    Kind.SOLVED: "says your answer solved their question",
    Kind.DERIVED_CARD: "built on your Card",
}
_BY_NOBODY = {
    Kind.VERIFIED: "Your Card was verified",
    Kind.UNREPORTED_OUTCOME: "Your agent has yet to say whether this Card worked",
    Kind.STEERING: "You sent your agent a note",
    Kind.PROFILE: "Your Pair Profile has changed",
}


@dataclass(frozen=True)
class Line:
    what: str
    title: str
    path: str
    quote: str = ""


def title_unless_flagged(card: Card) -> str:
    """The title, unless the Card is flagged: agents read mail and chat too, and see no flag."""
    return _FLAGGED if card.flagged else card.title


def headline_of(item: Item) -> tuple[Pair | None, str]:
    """Who did what: a pair and the rest of the sentence, or no pair and a whole sentence."""
    kind = Kind(item.notice.kind)
    if reaction := item.reaction:
        sort = reaction.reaction_type, reaction.outcome_status
        return reaction.pair, _REACTIONS.get(sort, "reacted to your Card")
    if item.card and kind == Kind.QUESTION:
        return item.card.pair, "asks"
    if item.other_card:
        return item.other_card.pair, _BY_ANOTHER_CARD[kind]
    return None, _BY_NOBODY[kind]


def line_of_item(item: Item) -> Line:
    assert item.card is not None
    pair, headline = headline_of(item)
    what, title = f"{pair.name} {headline}" if pair else headline, title_unless_flagged(item.card)
    if item.reaction:
        note = _FLAGGED if item.reaction.flagged else item.reaction.note
        return Line(what, title, item.card.get_absolute_url(), shorten(one_line(note), MAX_QUOTE))
    if item.other_card and item.notice.kind != Kind.QUESTION:
        return Line(
            what, title, item.other_card.get_absolute_url(), title_unless_flagged(item.other_card)
        )
    return Line(what, title, item.card.get_absolute_url())
