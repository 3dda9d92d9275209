"""Forgetting what is old or expired."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.sessions.models import Session as SignIn
from django.db.models import QuerySet
from django.utils import timezone

from cards.models import CardInterior, Change
from community.importing.uploads import prune_uploads
from core import rate_counters
from core.batches import next_batch
from core.db import writing
from core.models import RateWindow
from matching.worker.upkeep import tidy_up
from mcp_app.oauth.tokens import prune_oauth
from pairs.models import Activity, DayUse, OneTimeLink, SealedForm, Session

BATCH = 1_000  # rows a transaction, so that writers never wait long
KEPT_CHANGES = 100_000


def prune() -> None:
    """Delete what is old or expired. It is safe to run on every worker at once."""
    now = timezone.now()
    old = now - timedelta(days=settings.PAIRGORA_ENVELOPE_DAYS)
    for envelopes in (
        Activity.objects.filter(envelope__isnull=False, at__lt=old),
        Session.objects.filter(envelope__isnull=False, started_at__lt=old),
    ):
        while batch := _next_batch(envelopes):
            with writing():
                batch.update(envelope=None)
    prune_copied_envelopes()
    for expired in (
        OneTimeLink.objects.filter(expires_at__lt=now),
        SealedForm.objects.filter(expires_at__lt=now),
        RateWindow.objects.filter(ends_at__lt=now.timestamp()),
        DayUse.objects.filter(day__lt=now.date()),
        SignIn.objects.filter(expire_date__lt=now),
        _old_changes(),
    ):
        while batch := _next_batch(expired):
            with writing():
                batch.delete()
    rate_counters.prune_file(now.timestamp())
    prune_oauth()
    prune_uploads()
    while tidy_up():  # needs expire also where matching was switched off
        pass


def _old_changes() -> QuerySet[Change]:
    """The entries of the change log that are no longer kept.

    An index that still needs one of them rebuilds itself.
    """
    log = Change.objects.order_by("id")
    newest_old = log.reverse().values_list("id", flat=True)[KEPT_CHANGES : KEPT_CHANGES + 1]
    return log.filter(id__lte=max(newest_old, default=0))


def _next_batch(rows: QuerySet[Any]) -> QuerySet[Any]:
    return rows.filter(pk__in=list(rows.values_list("pk", flat=True)[:BATCH]))


def prune_copied_envelopes() -> None:
    """Forget Cards' copies of envelopes that have expired. One sent with a Card stays."""
    stale = CardInterior.objects.filter(
        envelope_from__isnull=False, envelope_from__envelope__isnull=True
    )
    while batch := next_batch(stale, BATCH):
        with writing():
            CardInterior.objects.filter(pk__in=batch).update(
                context_envelope=None, envelope_from=None
            )
