"""Queueing a message, and trying it until its server takes it.

A row holds the name of a writer, which is a function that writes the message, and that function's
arguments. So the message is written when it leaves, and the writer can drop one that is outdated.
"""

import json
import logging
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any, Generic, TypeVar
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from core.encryption import seal, unseal
from core.jobs import Job
from core.outbox.models import Outgoing

logger = logging.getLogger(__name__)

Message = TypeVar("Message")
Writer = TypeVar("Writer", bound=Callable[..., Any])

POLL_SECONDS = 2
LIFE = timedelta(days=3)
LEASE = timedelta(seconds=30)  # after which an attempt is taken to have died with its process
SHORTEST_WAIT = timedelta(seconds=2)
LONGEST_WAIT = timedelta(minutes=15)
GIVEN_UP_MEMORY = timedelta(days=7)

_WRITERS: dict[str, Callable[..., Any]] = {}
_WRITER_NAMES: dict[Callable[..., Any], str] = {}
# Rows and backups of 0.2.0 name their writers by import path.
_NAMES_IN_0_2 = {
    "core.outbox.mail.as_written": "plain-mail",
    "community.rules.notifications.news.write_news": "news",
    "community.rules.notifications.staff.write_staff_mail": "staff-queues",
    "community.rules.notifications.channels.write_post": "channel-post",
    "matching.worker.notifier.write_notification": "match-notification",
}


def writer(name: str) -> Callable[[Writer], Writer]:
    """Register a function that writes messages. Rows and backups hold `name`, so it must stay."""

    def register(write: Writer) -> Writer:
        _WRITERS[name], _WRITER_NAMES[write] = write, name
        return write

    return register


class NotTaken(Exception):
    """A server did not take a message. The text is logged and shown, so it quotes nothing."""


class Route(Generic[Message]):
    """A destination for messages, such as the mail server or one chat channel.

    Each has a job of its own, so that a server that hangs holds up no other.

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

        `write` must be a `writer`. With `at_once` this thread makes the first attempt.
        """
        now = timezone.now()
        content = json.dumps([_WRITER_NAMES[write], facts])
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
        """Try the next message that is due, and say whether to go on at once.

        After a failure the answer is no, so that a server in trouble gets a rest.
        """
        now = timezone.now()
        # A due time beyond the longest wait was set by a clock that ran ahead: send that row now.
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
            name, facts = json.loads(content)
            write = _WRITERS[_NAMES_IN_0_2.get(name, name)]
            if (message := write(**facts)) is not None:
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
