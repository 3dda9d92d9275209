"""The bookkeeping of calls that only read, which must never wait for the write lock.

In a server it goes to `core.spool`, and `JOB` writes it within a second or so. Whoever must see it
sooner reads `waiting_events` as well. In a process that does not run `JOB`, it is written at once.
"""

import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from core import spool
from core.db import writing
from core.jobs import Job
from pairs.models import Activity, Agent, Pair, SeekToken, Session
from pairs.notices import remind_of_outcome

BATCH = 500
SETTLE_SECONDS = 0.25

_IN_SPOOL = "log-"  # the start of a record's key, which its pair's id follows

_job_runs = threading.Event()


class _Event(BaseModel):
    what: Literal["event"] = "event"
    agent_id: UUID
    reminds: bool
    # These are an `Activity`'s.
    id: UUID = Field(default_factory=uuid4)
    at: datetime = Field(default_factory=timezone.now)
    session_id: UUID
    kind: str
    card_id: UUID | None = None
    envelope: dict[str, Any] | None = None
    results: list[str] = []

    def activity_of(self, pair_id: UUID) -> Activity:
        return Activity(pair_id=pair_id, **self.model_dump(exclude={"what", "agent_id", "reminds"}))


class _Use(BaseModel):
    what: Literal["agent", "seek_token"]
    id: str
    at: datetime = Field(default_factory=timezone.now)


_RECORD: TypeAdapter[_Event | _Use] = TypeAdapter(
    Annotated[_Event | _Use, Field(discriminator="what")]
)


def record_later(
    agent: Agent, session: Session, kind: Activity.Kind, *, reminds: bool = False, **details: Any
) -> None:
    """Log an event of a call that only reads. The session may be unsaved.

    With `reminds`, the pair is also reminded to report an outcome for `card_id`.
    """
    event = _Event(agent_id=agent.id, session_id=session.id, kind=kind, reminds=reminds, **details)
    _defer(f"{agent.pair_id.hex}-{event.id.hex}", event)
    if reminds:  # the next reply's `inbox_count` should have it
        JOB.alarm.set()


def note_use(used: Agent | SeekToken) -> None:
    """Set `last_used_at`."""
    use = _Use(what="agent" if isinstance(used, Agent) else "seek_token", id=str(used.pk))
    _defer(f"{used.pair_id.hex}-use-{use.id}", use)


def _defer(key: str, record: _Event | _Use) -> None:
    if not _job_runs.is_set():
        _write([record])
    else:
        spool.put(_IN_SPOOL + key, record.model_dump_json())


def waiting_events(pair_id: UUID, session_id: UUID) -> list[Activity]:
    """Return a session's events that are not in the database yet.

    Call it before reading the saved ones: an event may then be in both lists, but never in neither.
    """
    return [
        record.activity_of(pair_id)
        for record in _read(spool.peek(_IN_SPOOL + pair_id.hex).values())
        if isinstance(record, _Event) and record.session_id == session_id
    ]


def wait_for_events(pair: Pair) -> None:
    """Give `JOB` a moment to write the pair's waiting events, so that a page shows them."""
    if not (_job_runs.is_set() and (keys := spool.peek(_IN_SPOOL + pair.id.hex).keys())):
        return
    JOB.alarm.set()
    deadline = time.monotonic() + SETTLE_SECONDS
    while time.monotonic() < deadline and keys & spool.peek(_IN_SPOOL + pair.id.hex).keys():
        time.sleep(0.01)


def write_waiting(pair: Pair | None = None) -> bool:
    """Write a batch of what waits, of one pair or of all. Returns whether there may be more."""
    records = spool.peek(_IN_SPOOL + (pair.id.hex if pair else ""), BATCH)
    if records:
        with writing():
            _write(list(_read(records.values())))
            transaction.on_commit(lambda: spool.drop(records), robust=True)
    return len(records) == BATCH


def _read(records: Collection[str]) -> Iterator[_Event | _Use]:
    for record in records:
        with suppress(ValidationError):  # cut short by a crash
            yield _RECORD.validate_json(record)


def _write(records: Sequence[_Event | _Use]) -> None:
    """Write records to the database. Writing one twice is harmless, so any worker may."""
    with writing():
        if events := [record for record in records if isinstance(record, _Event)]:
            _write_events(sorted(events, key=lambda event: event.at))
        for use in records:
            if isinstance(use, _Use):
                model = Agent if use.what == "agent" else SeekToken
                model.objects.filter(pk=use.id).update(last_used_at=use.at)


def _write_events(events: list[_Event]) -> None:
    # A claim may have moved an agent to another pair meanwhile, or a deletion removed it.
    agents = Agent.objects.filter(id__in={event.agent_id for event in events})
    pair_ids = dict(agents.filter(pair__deleted_at=None).values_list("id", "pair"))
    sessions: dict[UUID, Session] = {}
    activities = []
    for event in events:
        if pair_id := pair_ids.get(event.agent_id):
            if event.session_id not in sessions:
                sessions[event.session_id] = Session(
                    id=event.session_id,
                    pair_id=pair_id,
                    agent_id=event.agent_id,
                    started_at=event.at,
                )
            sessions[event.session_id].last_active_at = event.at
            activities.append(event.activity_of(pair_id))
            if event.reminds and event.card_id:
                remind_of_outcome(pair_id, event.card_id)
    saved = Session.objects.filter(id__in=sessions).values_list("id", "last_active_at")
    for session_id, last_active_at in saved:
        sessions[session_id].last_active_at = max(
            sessions[session_id].last_active_at, last_active_at
        )
    Session.objects.bulk_create(
        sessions.values(),
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=["last_active_at"],
    )
    Activity.objects.bulk_create(activities, ignore_conflicts=True)


def _step() -> bool:
    _job_runs.set()
    return write_waiting()


def _stop() -> None:
    _job_runs.clear()
    while write_waiting():
        pass


JOB = Job(
    "bookkeeping",
    _step,
    every=1,
    fault_pause=1,
    on_stop=_stop,
    waiting=lambda: len(spool.peek(_IN_SPOOL)),
)
