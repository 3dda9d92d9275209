"""Mail to a pair's human: what waits on them, and what came back."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.core.mail import EmailMessage
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from cards.models import Card, Visibility
from community.inbox import Item, items_of, notices_of
from community.models import Entry, Subscription
from community.notifications.subscriptions import (
    Frequency,
    active_subscriptions,
    last_morning,
    spend_mail,
    subscribe_newcomers,
    write_to,
)
from community.notifications.wording import SETTLE, Line, line_of_item, title_unless_flagged
from community.review_queue import waiting_entries, waiting_notes
from core.db import writing
from core.outbox import MAIL, writer
from core.prepared import prepared
from pairs.models import Notice, Pair
from profiles.models import Take
from profiles.status import waiting_takes
from reactions.models import Reaction

BATCH = 50  # humans in one transaction
MAX_LINES = 20  # in each part of a mail; the rest are counted
# These are for the agent, or tell of the human's own acts.
_NOT_NEWS = (Notice.Kind.STEERING, Notice.Kind.UNREPORTED_OUTCOME, Notice.Kind.PROFILE)
_HELD = Q(held=True, visibility=Visibility.PAIR, quiet=False, retracted_at=None)


def queue_news() -> bool:
    """Queue a mail for some of the humans who have news, and say whether more wait."""
    subscribe_newcomers()
    now = timezone.now()
    ahead = Subscription.objects.filter(told_until__gt=now + timedelta(minutes=1))
    if ahead.exists():  # a clock that ran ahead set these, and would hold mail back
        ahead.update(told_until=now, paused_until=now)
    settled = now - SETTLE
    until = {Frequency.AT_ONCE: settled, Frequency.DAILY: min(last_morning(), settled)}
    due = [
        one
        for one in _with_news()
        if one.paused_until <= now and one.told_until < until[Frequency(one.frequency)]
    ]
    if due:
        # Under the lock, all that is stamped before now has been committed.
        with writing():
            for subscription in due[:BATCH]:
                _queue(subscription, until[Frequency(subscription.frequency)])
    return len(due) > BATCH


@prepared
def _with_news() -> QuerySet[Subscription]:
    return active_subscriptions().filter(_has_news())


def _has_news(until: datetime | None = None) -> Q:
    """A condition on a `Subscription`: something has happened since it was last told."""

    def any_of(rows: QuerySet[Any], field: str) -> Q:
        span = {f"{field}__gt": OuterRef("told_until")} | (
            {f"{field}__lte": until} if until else {}
        )
        return Q(Exists(rows.filter(pair=OuterRef("user__pair"), **span)))

    return (
        any_of(Notice.objects.exclude(kind__in=_NOT_NEWS), "at")
        | any_of(Card.objects.filter(_HELD), "created_at")
        | any_of(Reaction.objects.filter(held=True), "created_at")
        | any_of(Entry.objects.filter(held=True), "created_at")
        | any_of(Take.objects.filter(on_website=False), "created_at")
    )


def _between(field: str, since: datetime, until: datetime) -> Q:
    return Q(**{f"{field}__gt": since, f"{field}__lte": until})


def _queue(subscription: Subscription, until: datetime) -> None:
    # No row if another process has been faster.
    unchanged = Subscription.objects.filter(pk=subscription.pk, told_until=subscription.told_until)
    if unchanged.filter(_has_news(until)).exists():
        if not spend_mail(subscription):
            return
        span = {"since": subscription.told_until.isoformat(), "until": until.isoformat()}
        MAIL.queue(write_news, {"user_id": subscription.user_id, **span})
    unchanged.update(told_until=until)


@dataclass(frozen=True)
class Part:
    heading: str
    lines: list[Line]
    total: int

    @property
    def left_out(self) -> int:
        return self.total - len(self.lines)


@writer("news")
def write_news(user_id: int, since: str, until: str) -> EmailMessage | None:
    """Write a mail about a span of time. Return None if it is unwanted, or would be empty."""
    subscription = active_subscriptions().filter(user=user_id).first()
    pair = Pair.objects.filter(user=user_id).first()
    if subscription is None or pair is None:
        return None
    span = datetime.fromisoformat(since), datetime.fromisoformat(until)
    notices = notices_of(pair).filter(_between("at", *span)).exclude(kind__in=_NOT_NEWS)
    questions = notices.filter(kind=Notice.Kind.QUESTION)
    parts = [
        _waiting(pair, *span),
        _inbox_part("You may know the answer", questions),
        _inbox_part("What came back", notices.exclude(kind=Notice.Kind.QUESTION)),
    ]
    parts = [part for part in parts if part.lines]
    if not parts:
        return None
    others = sum(part.total for part in parts) - 1
    context = {"parts": parts, "first": parts[0].lines[0], "others": others}
    return write_to(subscription, "news", context)


def _waiting(pair: Pair, since: datetime, until: datetime) -> Part:
    held = pair.cards.filter(_HELD, _between("created_at", since, until)).order_by("created_at")
    cards = [
        Line("A Card waits for your review", title_unless_flagged(card), card.get_absolute_url())
        for card in held[:MAX_LINES]
    ]
    takes = [
        Line("A Pair Profile result waits for your approval", "", reverse("profile"))
        for take in waiting_takes(pair)
        if since < take.created_at <= until
    ][:1]
    is_new = _between("created_at", since, until)
    has_notes = any(rows(pair).filter(is_new).exists() for rows in (waiting_notes, waiting_entries))
    notes = (
        [Line("Your agent's notes wait for your review", "", reverse("review"))]
        if has_notes
        else []
    )
    return Part("Waiting for you", cards + notes + takes, held.count() + len(notes) + len(takes))


def _inbox_part(heading: str, notices: QuerySet[Notice]) -> Part:
    items: list[Item] = items_of(notices[:MAX_LINES])
    return Part(heading, [line_of_item(item) for item in items], notices.count())
