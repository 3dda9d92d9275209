"""The table of queued mail and posts."""

from uuid import uuid4

from django.db import models
from django.utils import timezone


class Outgoing(models.Model):
    """A mail or a post that its server has not taken yet. Delivery deletes it."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    route = models.CharField(max_length=40)
    sealed = models.TextField(help_text="Its writer and facts, encrypted; empty once given up")
    label = models.CharField(
        max_length=64, blank=True, db_index=True, help_text="A keyed hash to find it by"
    )
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(null=True, help_text="Its next attempt; none once given up")
    expires_at = models.DateTimeField(db_index=True)
    attempts = models.PositiveIntegerField(default=0)
    problem = models.CharField(max_length=100, blank=True, help_text="Of the last attempt")

    class Meta:
        verbose_name = "outgoing message"
        indexes = [models.Index(fields=["route", "due_at"])]

    def __str__(self) -> str:
        return f"Message {str(self.id)[:8]}"
