"""Queueing a message, and trying it until its server takes it.

A row holds the name of a function that writes the message, and that function's arguments. So the
message is written when it leaves, and the function can drop one that is not true any more.
"""

import json
import logging
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Generic, TypeVar
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.module_loading import import_string

from core.jobs import Job
from core.outbox.models import Outgoing
from core.sealing import seal, unseal

logger = logging.getLogger(__name__)

Message = TypeVar("Message")

POLL_SECONDS = 2
LIFE = timedelta(days=3)
LEASE = timedelta(seconds=30)  # after which an attempt is taken to have died with its process
SHORTEST_WAIT = timedelta(seconds=2)
LONGEST_WAIT = timedelta(minutes=15)
GIVEN_UP_MEMORY = timedelta(days=7)


class NotTaken(Exception):
    """A server did not take a message. The text is logged and shown, so it quotes nothing."""


class Route(Generic[Message]):
    """One way out, with a job of its own, so that a server that hangs holds up no other.

    `send` gets a message and an id that is the same in each attempt, and raises if it fails.
    """

    def __init__(self, name: str, send: Callable[[Message, UUID], None]) -> None:
        self.name, self._send = name, send
        self.job = Job(f"send-{name}", self._deliver_next, POLL_SECONDS, waiting=self.length)

    def queue(
        self,
        write: Callable[..., Message | None],
        facts: Mapping[str, object],
        *,
        life: timedelta = LIFE,
        label: str = "",
        at_once: bool = False,
    ) -> None:
        """Send `write(**facts)` after the commit, and give up once `life` is over.

        `write` must keep its import path for as long as a backup may hold the row. With `at_once`
        the first attempt is made in this thread.
        """
        now = timezone.now()
        content = json.dumps([f"{write.__module__}.{write.__name__}", facts])
        row = Outgoing.objects.create(
            route=self.name,
            sealed=seal(content),  # facts may be a code, a reset link or an address
            label=label and _keyed(label),
            due_at=now + LEASE if at_once else now,
            attempts=int(at_once),
            expires_at=now + life,
        )
        if at_once:
            self._attempt(row)
        else:
            self.job.wake()

    def length(self) -> int:
        return Outgoing.objects.filter(route=self.name).exclude(due_at=None).count()

    def labelled(self, label: str) -> QuerySet[Outgoing]:
        return Outgoing.objects.filter(route=self.name, label=_keyed(label))

    def _deliver_next(self) -> bool:
        """False after a failure too, so that a server in trouble gets a rest between attempts."""
        now = timezone.now()
        # No wait is as long as the second: such a time is from a clock that was ahead.
        due = Q(due_at__lte=now) | Q(due_at__gt=now + 2 * LONGEST_WAIT)
        waiting = Outgoing.objects.filter(due, route=self.name, expires_at__gt=now)
        # One that keeps failing goes last, and a short-lived code goes before a pile of news.
        row = waiting.order_by("attempts", "expires_at").first()
        if row is None:
            return False
        # Of several processes that found this row, only one changes it.
        unclaimed = waiting.filter(pk=row.pk, attempts=row.attempts)
        if not unclaimed.update(attempts=row.attempts + 1, due_at=now + LEASE):
            return True
        return self._attempt(row)

    def _attempt(self, row: Outgoing) -> bool:
        same = Outgoing.objects.filter(pk=row.pk)
        try:
            if (content := unseal(row.sealed)) is None:
                raise NotTaken("it was queued under another secret key")
            writer, facts = json.loads(content)
            if (message := import_string(writer)(**facts)) is not None:
                self._send(message, row.pk)
        except Exception as error:  # each backend has errors of its own, and they quote addresses
            problem = str(error) if isinstance(error, NotTaken) else type(error).__name__
            logger.warning("%s was not sent by %s (%s), and stays queued.", row, self.name, problem)
            now = timezone.now()
            # The wait grows with the outage, so a message follows soon after a short one ends.
            wait = min(max((now - row.created_at) / 4, SHORTEST_WAIT), LONGEST_WAIT)
            same.exclude(due_at=None).update(due_at=now + wait, problem=problem)
            return False
        same.delete()
        return True


def _keyed(label: str) -> str:
    return salted_hmac("outbox.label", label, algorithm="sha256").hexdigest()


def give_up_expired() -> None:
    """Erase what an expired message said. The row stays a while, to show that it never left."""
    now = timezone.now()
    expired = Outgoing.objects.filter(expires_at__lte=now).exclude(due_at=None)
    if expired.exists() and (count := expired.update(sealed="", due_at=None)):
        logger.error("%d messages expired before a server took them.", count)
    old = Outgoing.objects.filter(expires_at__lte=now - GIVEN_UP_MEMORY)
    if old.exists():
        old.delete()


TIDY = Job("tidy-outbox", give_up_expired, every=30)
