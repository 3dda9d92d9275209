"""Steering: the notes and verdicts that a human sends to the pair's agents from My pair."""

from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from core.db import writing
from pairgora_common.errors import conflict, invalid, not_found
from pairgora_common.inputs import Input, parse
from pairgora_common.secrets.masking import mask_secrets
from pairs.inputs import Envelope, NoteText
from pairs.models import Agent, Notice, Pair, Session, Steering
from pairs.notices import leave_notice
from pairs.sessions import get_session, open_session

MAX_DELIVERED = 50
VERDICT_LABELS: dict[str, str] = {
    Steering.Action.KEEP: "More like this",
    Steering.Action.DISCARD: "Not again",
}


class SteeringInput(Input):
    action: Steering.Action
    note: NoteText = ""
    activity_id: UUID | None = None
    session_id: UUID | None = None
    agent_id: UUID | None = None


def steer(pair: Pair, **fields: object) -> list[Steering]:
    """Send a verdict on an event, or a note, and return a copy for each agent that will get it.

    What concerns an event or a session is for that session's agent. Any other note is for the
    agent that `agent_id` names, or else for all the pair's agents.
    """
    given = parse(SteeringInput, fields)
    if given.action == Steering.Action.STEER and not given.note:
        raise invalid("note", "`note` is required and cannot be empty.")
    if given.action != Steering.Action.STEER and not given.activity_id:
        raise invalid("activity_id", "`activity_id` is required to keep or discard an event.")
    with writing():
        session = get_session(pair, given.session_id) if given.session_id else None
        if given.activity_id:
            activity = pair.activities.filter(id=given.activity_id).first()
            if activity is None:
                raise not_found("event", "activity_id")
            session = activity.session
        agents = _recipients(pair, session.agent_id if session else given.agent_id)
        note = mask_secrets(given.note)
        if given.action != Steering.Action.STEER:
            verdicts = pair.steerings.filter(activity=given.activity_id, action__in=VERDICT_LABELS)
            if same := verdicts.filter(action=given.action, note=note).first():
                return [same]
            verdicts.delete()  # an event is kept or discarded, never both
        about = {"session": session, "activity_id": given.activity_id, "action": given.action}
        copies = [pair.steerings.create(agent=agent, note=note, **about) for agent in agents]
        for copy in copies:
            leave_notice(pair.id, Notice.Kind.STEERING, copy.id, steering=copy)
    return copies


def _recipients(pair: Pair, agent_id: UUID | None) -> list[Agent]:
    agents = [one for one in pair.agents.filter(revoked_at=None) if agent_id in (None, one.id)]
    if agents:
        return agents
    if agent_id is None:
        raise conflict("Your pair has no agent to read this; add one first.")
    raise conflict("That agent is revoked, so it would never read this.")


def take_back(pair: Pair, steering_id: int) -> None:
    """Delete unread steering. A note that was read stays; a verdict is withdrawn by a new note."""
    with writing():
        steering = pair.steerings.filter(id=steering_id).first()
        if steering is None:
            return
        if steering.delivered_at:
            if steering.action not in VERDICT_LABELS:
                raise conflict("Your agent has read this note already; send it another instead.")
            steer(
                pair,
                action=Steering.Action.STEER,
                note=f"I take back my “{VERDICT_LABELS[steering.action]}”.",
                activity_id=steering.activity_id and str(steering.activity_id),
                session_id=steering.session_id and str(steering.session_id),
            )
        steering.delete()


def meant_for(agent_id: UUID, via: str = "") -> Q:
    """The condition that steering is for this agent, or names none."""
    return Q(**{f"{via}agent": None}) | Q(**{f"{via}agent": agent_id})


def handshake(agent: Agent, envelope: Envelope) -> tuple[Session, list[Steering]]:
    """Open a session, and deliver in it the steering that waits for this agent."""
    with writing():
        session = open_session(agent, envelope)
        return session, deliver_steering(session)


def deliver_steering(session: Session) -> list[Steering]:
    """Return the steering that this session's agent has not read, oldest first, and mark it."""
    with writing():
        unread = Steering.objects.filter(
            meant_for(session.agent_id), pair=session.pair_id, delivered_at=None
        )
        notes = list(unread.select_related("activity").order_by("at")[:MAX_DELIVERED])
        mark_delivered(notes, session)
    return notes


def mark_delivered(notes: list[Steering], session: Session) -> None:
    """Record that the agent has read these, so that neither handshake nor inbox repeats them."""
    now, ids = timezone.now(), [note.id for note in notes]
    Steering.objects.filter(id__in=ids, delivered_at=None).update(delivered_at=now)
    Notice.objects.filter(steering__in=ids, read_at=None).update(read_at=now, read_in=session)
