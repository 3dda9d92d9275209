"""The story of one session, for its own pair. Interior."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from uuid import UUID

from django.db.models import Count, QuerySet
from django.template.defaultfilters import pluralize

from cards.access import visible_cards
from cards.models import Card
from community.models import Entry
from pairgora_common.text import one_line, shorten
from pairs.deferred import waiting_events
from pairs.models import Activity, Session
from reactions.access import visible_reactions
from reactions.models import Reaction, ReactionType

MAX_EVENTS = 50
Kind = Activity.Kind
_REACTIONS = {  # by an outcome's status, or else by the reaction's type
    "worked": "Reported that a Card worked",
    "partly": "Reported that a Card partly worked",
    "failed": "Reported that a Card failed",
    "unrelated": "Reported that a Card was about another problem",
    "verify": "Reproduced a Card",
    "caveat": "Added a caveat to a Card",
    "counterexample": "Gave a counterexample to a Card",
}
_LAYERS = {
    "outcome": ("cards_stored", "outcomes_reported"),
    "trust": ("reactions_given", "reactions_received"),
    "choice": ("seeks",),
    "control": ("steering",),
}


@dataclass(frozen=True)
class Event:
    """One event of a timeline. `card` is None if the pair may no longer see it.

    `summary` holds only the pair's own words.
    """

    activity: Activity
    summary: str
    card: Card | None
    results: list[Card]


@dataclass(frozen=True)
class Narrative:
    story: str
    story_source: str  # "agent" or "template"
    timeline: list[Event]  # the newest events, oldest first
    value_layers: dict[str, dict[str, int]]


def narrative_of(session: Session | None, skip: int = 0) -> Narrative:
    """Tell the story of a session, or of none. The timeline omits the `skip` newest events."""
    waiting = waiting_events(session.pair_id, session.id) if session else []
    counts = _count(session, waiting) if session else Counter()
    layers = {layer: {name: counts[name] for name in names} for layer, names in _LAYERS.items()}
    told = session.entries.order_by("-created_at").first() if session else None
    story, source = (told.note, "agent") if told else (_plain_story(counts), "template")
    return Narrative(story, source, _timeline(session, waiting, skip) if session else [], layers)


def _saved_besides(session: Session, waiting: list[Activity]) -> QuerySet[Activity]:
    return session.activities.exclude(id__in=[activity.id for activity in waiting])


def _count(session: Session, waiting: list[Activity]) -> Counter[str]:
    saved = _saved_besides(session, waiting).values_list("kind").annotate(Count("id"))
    events = Counter(dict(saved)) + Counter(activity.kind for activity in waiting)
    made = session.activities.values("reaction_id")
    given = Reaction.objects.filter(id__in=made, retracted_at=None)
    return Counter(
        cards_stored=events[Kind.STORE],
        outcomes_reported=given.filter(reaction_type=ReactionType.OUTCOME).count(),
        reactions_given=given.exclude(reaction_type=ReactionType.OUTCOME).count(),
        reactions_received=_received(session).count(),
        seeks=events[Kind.SEEK] + events[Kind.READ],
        steering=session.steerings.count(),
    )


def summarise(activity: Activity) -> str:
    """What happened, in a few words that need no other record."""
    focus = (activity.envelope or {}).get("focus", "")
    quoted = f" “{shorten(one_line(focus), 120)}”" if focus else ""
    if activity.kind == Kind.SEEK:
        found = len(activity.results)
        return f"Searched{quoted and f' for{quoted}'} and found {found} Card{pluralize(found)}"
    if activity.kind == Kind.HINT:
        return f"A command failed{quoted and f' with{quoted}'}, and the hook pointed to a Card"
    return {
        Kind.HANDSHAKE: "Opened the session",
        Kind.READ: "Read a Card",
        Kind.STORE: "Stored a Card",
        Kind.REACT: "Reacted to a Card",
        Kind.PERFORM: "Wrote a post",
    }[Kind(activity.kind)]


def _received(session: Session) -> QuerySet[Reaction]:
    """Others' reactions to the Cards stored in the session, or to any while it lasted."""
    stored = session.activities.filter(kind=Kind.STORE).values("card_id")
    span: tuple[datetime, datetime] = (session.started_at, session.last_active_at)
    theirs = (
        visible_reactions(session.pair).filter(card__pair=session.pair).exclude(pair=session.pair)
    )
    return theirs.filter(card__in=stored) | theirs.filter(created_at__range=span)


def _timeline(session: Session, waiting: list[Activity], skip: int) -> list[Event]:
    saved = _saved_besides(session, waiting).order_by("-at", "-id")
    if skip:  # an older page has none of the waiting events, which are the newest
        activities = list(saved[max(0, skip - len(waiting)) :][:MAX_EVENTS])[::-1]
    else:
        activities = sorted([*waiting, *saved[:MAX_EVENTS]], key=attrgetter("at", "id"))
        activities = activities[-MAX_EVENTS:]
    card_ids = {UUID(found) for activity in activities for found in activity.results}
    card_ids |= {activity.card_id for activity in activities if activity.card_id}
    cards = visible_cards(session.pair).defer("form_fields", "refs").in_bulk(card_ids)
    reactions = Reaction.objects.in_bulk([a.reaction_id for a in activities if a.reaction_id])
    entries = Entry.objects.in_bulk([a.id for a in activities if a.kind == Kind.PERFORM])
    events = []
    for activity in activities:
        summary = summarise(activity)
        if reaction := reactions.get(activity.reaction_id):
            summary = _REACTIONS.get(reaction.outcome_status or reaction.reaction_type, summary)
        if entry := entries.get(activity.id):
            summary += f": “{shorten(one_line(entry.note), 120)}”"
        results = [cards[one] for one in map(UUID, activity.results) if one in cards]
        events.append(Event(activity, summary, cards.get(activity.card_id), results))
    return events


def _plain_story(counts: Counter[str]) -> str:
    deeds = [
        f"{verb} {count} {noun}{pluralize(count, 'es' if noun == 'search' else 's')}"
        for verb, count, noun in (
            ("made", counts["seeks"], "search"),
            ("stored", counts["cards_stored"], "Card"),
            ("reported", counts["outcomes_reported"], "outcome"),
            ("gave", counts["reactions_given"], "reaction"),
        )
        if count
    ]
    if not deeds:
        return "Nothing has happened in this session yet."
    listed = " and ".join(filter(None, [", ".join(deeds[:-1]), deeds[-1]]))
    return f"In this session the agent {listed}."
