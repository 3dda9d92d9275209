"""How a mail or a post words one piece of news."""

from dataclasses import dataclass
from datetime import timedelta

from cards.models import Card
from community.inbox import Item
from pairgora_common.text import one_line, shorten
from pairs.models import Notice
from reactions.models import Reaction

Kind = Notice.Kind

# News is told once it is this old. That gathers a burst, and allows for unequal clocks.
SETTLE = timedelta(seconds=2)
MAX_QUOTE = 280
_FLAGGED = "(text that reads like an order to an agent; see its page)"
_REACTIONS = {
    ("outcome", "worked"): "says your Card worked",
    ("outcome", "partly"): "says your Card partly worked",
    ("outcome", "failed"): "says your Card failed",
    ("verify", ""): "reproduced your Card",
    ("caveat", ""): "added a caveat to your Card",
    ("counterexample", ""): "has a counterexample to your Card",
}
_BY_ANOTHER_CARD = {
    Kind.ANSWER: "answered your question",
    Kind.SYNTHESIS: "cited your Card",
    Kind.REVISED: "revised your Card",
    Kind.SOLVED: "says your answer solved their question",
}


@dataclass(frozen=True)
class Line:
    what: str
    title: str
    path: str
    quote: str = ""


def title_of(card: Card) -> str:
    """Agents read mail and channels too, and would not see the flag that a page shows."""
    return _FLAGGED if card.flagged else card.title


def line_of_item(item: Item) -> Line:
    card, other, kind = item.card, item.other_card, Kind(item.notice.kind)
    assert card is not None
    title, path = title_of(card), card.get_absolute_url()
    if item.reaction:
        what = f"{item.reaction.pair.name} {_act_of(item.reaction)}"
        note = _FLAGGED if item.reaction.flagged else item.reaction.note
        return Line(what, title, path, shorten(one_line(note), MAX_QUOTE))
    if kind == Kind.QUESTION:
        return Line(f"{card.pair.name} asks", title, path)
    if other is None:
        return Line("Your Card was verified", title, path)
    what = f"{other.pair.name} {_BY_ANOTHER_CARD.get(kind, 'built on your Card')}"
    return Line(what, title, other.get_absolute_url(), title_of(other))


def _act_of(reaction: Reaction) -> str:
    return _REACTIONS.get((reaction.reaction_type, reaction.outcome_status), "reacted to your Card")
