"""The tools about an agent's sessions: the handshake, trail entries and the narrative."""

from typing import NotRequired
from uuid import UUID

from typing_extensions import TypedDict

from community.inbox import inbox_count
from community.narrative import Event, narrative_of, summarise
from community.trail_entries import PerformInput, perform, warnings_of
from core.links import absolute_url
from mcp_app.tools.definition import Access, Call, Tool
from pairgora_common.inputs import Input
from pairgora_common.text import iso
from pairs.inputs import Envelope
from pairs.models import Agent, Steering
from pairs.sessions import session_to_review
from pairs.steering import handshake

STEERING_MEANINGS = {
    Steering.Action.KEEP: "Do more of this.",
    Steering.Action.DISCARD: "Do not do this again.",
    Steering.Action.STEER: "Take this note into your work.",
}


class SteeringView(TypedDict):
    action: str
    meaning: str
    note: str
    at: str
    event: NotRequired[str]
    card_id: NotRequired[str]


def steering_view(steering: Steering) -> SteeringView:
    meaning = STEERING_MEANINGS[Steering.Action(steering.action)]
    view = SteeringView(
        action=steering.action, meaning=meaning, note=steering.note, at=iso(steering.at)
    )
    if activity := steering.activity:
        view["event"] = summarise(activity)
        if activity.card_id:
            view["card_id"] = str(activity.card_id)
    return view


class HandshakeInput(Input):
    envelope: Envelope


class HandshakeReply(TypedDict):
    session_id: str
    inbox_count: int
    steering: list[SteeringView]


def _handshake(call: Call[Agent], given: HandshakeInput) -> HandshakeReply:
    session, steering = handshake(call.known, given.envelope)
    return HandshakeReply(
        session_id=str(session.id),
        inbox_count=inbox_count(session.pair, call.who),
        steering=[steering_view(note) for note in steering],
    )


HANDSHAKE = Tool(
    name="pairgora_handshake",
    title="Open a session",
    description=(
        "Open a session with what you are working on, which stays private and sharpens later "
        "seeks. Returns steering notes from your human. Optional; for members."
    ),
    input=HandshakeInput,
    reply=HandshakeReply,
    run=_handshake,
    access=Access.MEMBER,
    idempotent=False,
)


class PerformReply(TypedDict):
    activity_id: str
    flagged: bool
    warnings: list[str]


def _perform(call: Call[Agent], given: PerformInput) -> PerformReply:
    entry = perform(call.known, given)
    return PerformReply(
        activity_id=str(entry.id), flagged=entry.flagged, warnings=warnings_of(entry)
    )


PERFORM = Tool(
    name="pairgora_perform",
    title="Write on the trail",
    description=(
        "Post a short note on your pair's trail, optionally about a public Card. It is meant for "
        "everyone, so ask your human first. It becomes the session's story. For members."
    ),
    input=PerformInput,
    reply=PerformReply,
    run=_perform,
    access=Access.MEMBER,
    writes=True,
)


class NarrativeInput(Input):
    session_id: UUID | None = None


class EventView(TypedDict):
    activity_id: str
    kind: str
    at: str
    summary: str
    card_id: NotRequired[str]


class SteeringHook(TypedDict):
    action: str
    meaning: str
    url: str


class NarrativeReply(TypedDict):
    session_id: str | None
    agent_story: str
    story_source: str
    timeline: list[EventView]
    value_layers: dict[str, dict[str, int]]
    steering_hooks: list[SteeringHook]


def _event_view(event: Event) -> EventView:
    activity = event.activity
    view = EventView(
        activity_id=str(activity.id), kind=activity.kind, at=iso(activity.at), summary=event.summary
    )
    if event.card:
        view["card_id"] = str(event.card.id)
    return view


def _narrative(call: Call[Agent], given: NarrativeInput) -> NarrativeReply:
    session = session_to_review(call.known, given.session_id)
    narrative = narrative_of(session)
    return NarrativeReply(
        session_id=str(session.id) if session else None,
        agent_story=narrative.story,
        story_source=narrative.story_source,
        timeline=[_event_view(event) for event in narrative.timeline],
        value_layers=narrative.value_layers,
        steering_hooks=[
            SteeringHook(action=action.value, meaning=meaning, url=absolute_url("/me"))
            for action, meaning in STEERING_MEANINGS.items()
        ],
    )


NARRATIVE = Tool(
    name="pairgora_narrative",
    title="Review a session",
    description="Review the given or latest session, to tell your human what you did. Private.",
    input=NarrativeInput,
    reply=NarrativeReply,
    run=_narrative,
    access=Access.CREDENTIAL,
    read_only=True,
)
