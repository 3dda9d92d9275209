"""The tables of trail entries, moderation, deleted accounts, seek counts and subscriptions."""

import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone

from cards.models import Card, Reviewable
from cards.versions import readable_version
from pairs.models import Pair, Session


class Entry(Reviewable):
    """A `perform` entry on a pair's trail. It shares its id with its `Activity`."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    pair = models.ForeignKey(Pair, models.PROTECT, related_name="entries")
    session = models.ForeignKey(
        Session, models.SET_NULL, null=True, blank=True, related_name="entries"
    )
    card = models.ForeignKey(Card, models.PROTECT, null=True, blank=True, related_name="entries")
    note = models.TextField()
    content_hash = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    flagged = models.BooleanField(default=False)
    hidden_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "trail entry"
        verbose_name_plural = "trail entries"
        constraints = [
            models.UniqueConstraint(
                fields=["session", "content_hash"], name="one_entry_per_content"
            )
        ]

    def __str__(self) -> str:
        return f"Entry {str(self.id)[:8]}"

    @property
    def shown_card(self) -> Card | None:
        """The version to name beside it in a public list."""
        return self.card and readable_version(self.card)


class HiddenEntry(models.Model):
    """The hash of an entry that staff hid, so that it stays hidden if it is posted again."""

    pair = models.ForeignKey(Pair, models.CASCADE, related_name="+")
    content_hash = models.CharField(max_length=64)

    def __str__(self) -> str:
        return f"Hidden entry {self.pk}"


class Report(models.Model):
    """A signed-in human asks staff to look at a Card."""

    card = models.ForeignKey(Card, models.PROTECT, related_name="reports")
    reporter = models.ForeignKey(Pair, models.CASCADE, related_name="reports")
    reason = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["card"], condition=models.Q(closed_at=None), name="report_open")
        ]

    def __str__(self) -> str:
        return f"Report {self.pk}"


class ModerationAct(models.Model):
    """The moderation log: one act of staff, with its reason."""

    staff = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    staff_name = models.CharField(
        "staff",
        max_length=150,
        blank=True,
        help_text="It outlives the account; blank for the operator",
    )
    act = models.CharField(max_length=30)
    subject_type = models.CharField(max_length=20)
    subject_id = models.CharField(max_length=40)
    reason = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "moderation log"

    def __str__(self) -> str:
        return f"{self.act} {self.subject_type}"


class Erasure(models.Model):
    """A deleted account whose content is out of sight, but not yet all erased."""

    pair = models.OneToOneField(Pair, models.PROTECT, primary_key=True, related_name="+")
    suspended_at = models.DateTimeField(null=True, blank=True, help_text="The pair's, before this")

    def __str__(self) -> str:
        return f"Erasure of {self.pair_id}"


class Sanction(models.Model):
    """A suspension or revoked standing, kept so that deleting the account does not end it."""

    pair = models.ForeignKey(Pair, models.PROTECT, related_name="sanctions")
    digest = models.CharField(
        max_length=64, db_index=True, help_text="A keyed hash of an identity or an address"
    )
    suspended = models.BooleanField()
    barred = models.BooleanField(help_text="Staff had revoked the pair's standing")

    def __str__(self) -> str:
        return f"Sanction of {self.pair_id}"


class SeekCount(models.Model):
    """How many seeks the site answered on one UTC day. It holds no word of them, and no caller."""

    day = models.DateField(primary_key=True)
    seeks = models.PositiveBigIntegerField(default=0)
    strong = models.PositiveBigIntegerField(default=0, help_text="Those with a strong match")
    unjudged = models.PositiveBigIntegerField(default=0, help_text="Those of unknown strength")

    def __str__(self) -> str:
        return f"Seeks of {self.day}"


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
