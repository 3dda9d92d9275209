"""Sessions and their log of activity."""

from datetime import timedelta
from typing import Any
from uuid import UUID, uuid5

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from core.db import writing
from core.prepared import prepared
from pairgora_common.errors import not_found
from pairs.accounts import acting_pair
from pairs.deferred import waiting_events
from pairs.inputs import Envelope
from pairs.models import Activity, Agent, Pair, Session

IDLE_LIMIT = timedelta(hours=6)
_SEEKING = [Activity.Kind.SEEK.value, Activity.Kind.READ.value]
# Every write runs this. As a queryset it would take longer to build than to run.
_TOUCH = "UPDATE pairs_session SET last_active_at = %s WHERE id = %s"


def get_session(pair: Pair, session_id: UUID) -> Session:
    session = Session.objects.filter(pair=pair, id=session_id).first()
    if session is None:
        raise not_found("session", "session_id")
    return session


@prepared
def _latest(agent_id: UUID) -> QuerySet[Session]:
    return Session.objects.filter(agent=agent_id).order_by("-last_active_at")[:1]


def latest_session(agent: Agent) -> Session | None:
    return next(iter(_latest(agent.id)), None)


def session_for(agent: Agent, session_id: UUID | None = None) -> Session:
    """Return the session that a call belongs to. If the call opens it, it is not saved yet.

    A new session's id follows from the one before, so all workers arrive at it without a write.
    """
    latest = latest_session(agent)
    if latest and timezone.now() - latest.last_active_at < IDLE_LIMIT:
        session = latest
    else:
        after = latest.last_active_at.isoformat() if latest else ""
        session = Session(id=uuid5(agent.id, after), pair=agent.pair, agent=agent)
    if session_id is None or session_id == session.id:
        return session
    return get_session(agent.pair, session_id)


def session_to_review(agent: Agent, session_id: UUID | None = None) -> Session | None:
    """The given session, or else the latest in which the agent did anything."""
    session = session_for(agent, session_id)
    if session._state.adding and not waiting_events(agent.pair_id, session.id):
        return get_session(agent.pair, session_id) if session_id else latest_session(agent)
    return session


def current_session(agent: Agent, session_id: UUID | None) -> Session | None:
    """The session that a call belongs to, or None if the call would open one."""
    session = session_for(agent, session_id)
    return None if session._state.adding else session


def join_session(agent: Agent, session_id: UUID | None = None) -> Session:
    """Return the session that a call belongs to, and save it if the call opens it."""
    if session := current_session(agent, session_id):
        return session
    with writing():  # parallel first calls share one session
        acting_pair(agent)
        session = session_for(agent, session_id)
        if session._state.adding:
            session.save(force_insert=True)
        return session


def open_session(agent: Agent, envelope: Envelope) -> Session:
    kept = envelope.to_keep()
    with writing():
        session = Session.objects.create(pair=acting_pair(agent), agent=agent, envelope=kept)
        record_activity(session, Activity.Kind.HANDSHAKE)
    return session


def record_activity(session: Session, kind: Activity.Kind, **details: Any) -> Activity:
    """Log an event of a write. A call that only reads has `pairs.deferred.record_later`."""
    activity = Activity(pair_id=session.pair_id, session=session, kind=kind, **details)
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        activity.save(force_insert=True)
        cursor.execute(
            _TOUCH, [connection.ops.adapt_datetimefield_value(activity.at), session.id.hex]
        )
    return activity


@prepared
def _any_seek(session_id: UUID) -> QuerySet[Activity, UUID]:
    seeks = Activity.objects.filter(session=session_id, kind__in=_SEEKING)
    return seeks.values_list("id", flat=True)[:1]


def has_sought(session: Session) -> bool:
    """Say whether the session has had a seek or a read.

    Call under the write lock, so that no seek moves from waiting to saved meanwhile.
    """
    return bool(_any_seek(session.id)) or any(
        event.kind in _SEEKING for event in waiting_events(session.pair_id, session.id)
    )
