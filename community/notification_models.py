"""Who wants to be told, and how far each has been told. See `community.rules.notifications`."""

from django.conf import settings
from django.db import models
from django.utils import timezone


class Subscription(models.Model):
    """How often one human gets mail. An account without this row has the default."""

    class Frequency(models.TextChoices):
        AT_ONCE = "at_once", "At once"
        DAILY = "daily", "Daily"
        NEVER = "never", "Never"

    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="subscription"
    )
    frequency = models.CharField(max_length=10, choices=Frequency, default=Frequency.AT_ONCE)
    told_until = models.DateTimeField(default=timezone.now, help_text="Older news is dealt with")
    paused_until = models.DateTimeField(default=timezone.now, help_text="After many mails")
    queue_sizes = models.JSONField(default=dict, help_text="Of staff's queues, at the last look")
    queues_seen_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.get_frequency_display()


class ChannelMark(models.Model):
    """How far the Cards have been queued for one channel."""

    route = models.CharField(primary_key=True, max_length=40)
    told_until = models.DateTimeField()

    def __str__(self) -> str:
        return self.route
