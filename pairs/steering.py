"""What a human says to the agent from My pair."""

from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from core.db import writing
from pairgora_common.errors import invalid, not_found
from pairgora_common.inputs import Input, parse
from pairgora_common.secrets.masking import mask_secrets
from pairs.inputs import Note
from pairs.models import Notice, Pair, Session, Steering
from pairs.notices import leave_notice
from pairs.sessions import get_session

MAX_DELIVERED = 50
_VERDICTS = (Steering.Action.KEEP, Steering.Action.DISCARD)


class SteeringInput(Input):
    action: Steering.Action
    note: Note = ""
    activity_id: UUID | None = None
    session_id: UUID | None = None


def steer(pair: Pair, **fields: object) -> Steering:
    """Keep or discard one event, or leave a note on an event, a session or the work as a whole."""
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
        if given.action != Steering.Action.STEER:
            verdicts = pair.steerings.filter(activity=given.activity_id, action__in=_VERDICTS)
            if same := verdicts.filter(action=given.action, note=mask_secrets(given.note)).first():
                return same
            verdicts.delete()  # an event is kept or discarded, never both
        steering = Steering.objects.create(
            pair=pair,
            session=session,
            activity_id=given.activity_id,
            action=given.action,
            note=mask_secrets(given.note),
        )
        leave_notice(pair.id, Notice.Kind.STEERING, steering.id, steering=steering)
    return steering


def take_back(pair: Pair, steering_id: int) -> None:
    """Remove what the human said. An agent that has had a keep or a discard is told."""
    with writing():
        steering = pair.steerings.filter(id=steering_id).first()
        if steering is None:
            return
        read = Notice.objects.filter(steering=steering).exclude(read_at=None)
        if steering.action in _VERDICTS and (steering.delivered_at or read.exists()):
            steer(
                pair,
                action=Steering.Action.STEER,
                note=f"I take back my “{steering.action}” of this.",
                activity_id=steering.activity_id and str(steering.activity_id),
                session_id=steering.session_id and str(steering.session_id),
            )
        steering.delete()


def meant_for(agent_id: UUID, via: str = "") -> Q:
    """Steering on a session is for that session's agent; the rest is for whichever comes first."""
    return Q(**{f"{via}session": None}) | Q(**{f"{via}session__agent": agent_id})


def deliver_steering(session: Session) -> list[Steering]:
    """What the human has said to this agent since its last handshake, oldest first."""
    now = timezone.now()
    with writing():
        waiting = Steering.objects.filter(
            meant_for(session.agent_id), pair=session.pair_id, delivered_at=None
        )
        notes = list(waiting.select_related("activity").order_by("at")[:MAX_DELIVERED])
        waiting.filter(id__in=[note.id for note in notes]).update(delivered_at=now)
        Notice.objects.filter(steering__in=notes, read_at=None).update(read_at=now, read_in=session)
    return notes
