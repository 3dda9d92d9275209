"""Mail to staff about their queues. It holds counts and links, never what is in a queue."""

from django.core.mail import EmailMessage
from django.db.models import QuerySet
from django.utils import timezone

from community.models import Subscription
from community.notifications.subscriptions import (
    Frequency,
    active_subscriptions,
    last_morning,
    spend_mail,
    write_to,
)
from community.staff import acting_staff
from community.staff_queues import staff_queues
from core.db import writing
from core.outbox import MAIL, writer


def _staff() -> QuerySet[Subscription]:
    return active_subscriptions().filter(user__in=acting_staff())


def queue_staff_mail() -> None:
    """Queue mail for staff: at once when a queue has grown, or daily if anything waits."""
    now = timezone.now()
    listening = _staff().filter(paused_until__lte=now)
    listening = listening.exclude(frequency=Frequency.DAILY, queues_seen_at__gte=last_morning())
    subscriptions = list(listening)
    if not subscriptions:
        return
    sizes = {queue.label: queue.size for queue in staff_queues() if queue.size}
    for seen in subscriptions:
        is_daily = seen.frequency == Frequency.DAILY
        if sizes == seen.queue_sizes and not is_daily:
            continue
        grown = any(size > seen.queue_sizes.get(label, 0) for label, size in sizes.items())
        with writing():
            # No row if another process has looked meanwhile.
            unchanged = listening.filter(pk=seen.pk, queues_seen_at=seen.queues_seen_at)
            if not unchanged.exists():
                continue
            if grown or (is_daily and sizes):
                if not spend_mail(seen):
                    continue
                label = f"staff:{seen.user_id}"
                MAIL.labelled(label).delete()  # both would say the same
                MAIL.queue(write_staff_mail, {"user_id": seen.user_id}, label=label)
            unchanged.update(queue_sizes=sizes, queues_seen_at=now)


@writer("staff-queues")
def write_staff_mail(user_id: int) -> EmailMessage | None:
    subscription = _staff().filter(user=user_id).first()
    queues = [queue for queue in staff_queues() if queue.size]
    if subscription is None or not queues:
        return None
    total = sum(queue.size for queue in queues)
    return write_to(subscription, "staff", {"queues": queues, "total": total})
