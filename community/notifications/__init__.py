"""Telling people by mail, and channels by a post.

No other rule calls this one. Its jobs read what is recorded anyway (inbox items, held Cards, new
public Cards, staff's queues) and remember how far they have come, so a crash loses nothing. They
queue only ids and times: a message is written as it leaves, from what its reader may see then.
"""

from community.notifications.channels import channel_jobs, check_channels
from community.notifications.news import queue_news
from community.notifications.staff import queue_staff_mail
from community.notifications.subscriptions import (
    DAILY_HOUR,
    confirmed_address,
    frequency_of,
    set_frequency,
    unsubscriber,
)
from core.jobs import Job

__all__ = [
    "DAILY_HOUR",
    "check_channels",
    "confirmed_address",
    "frequency_of",
    "notification_jobs",
    "set_frequency",
    "unsubscriber",
]


def notification_jobs() -> list[Job]:
    return [
        Job("find-news", queue_news, every=3),
        Job("watch-staff-queues", queue_staff_mail, every=15),
        *channel_jobs(),
    ]
