"""The tables of rate limits and of the site's secret key."""

from django.db import models

from core.outbox.models import Outgoing  # noqa: F401  (Django finds models here)


class RateWindow(models.Model):
    """The calls of one caller under one limit. See `core.ratelimit`."""

    key = models.CharField(primary_key=True, max_length=64)
    ends_at = models.BigIntegerField(help_text="Seconds since 1970")
    calls = models.IntegerField()

    def __str__(self) -> str:
        return f"{self.calls} calls"


class SiteSecret(models.Model):
    """The secret key that all instances on one database share, unless the operator sets one."""

    key = models.CharField(max_length=100)

    def __str__(self) -> str:
        return "Site secret"
