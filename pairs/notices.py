"""Leaving items in a pair's inbox."""

from uuid import UUID

from django.utils import timezone

from pairs.models import Notice


def leave_notice(pair_id: UUID, kind: Notice.Kind, key: object, **about: object) -> None:
    """Leave a notice, unless the pair has had one of this kind with this `key`."""
    notice = Notice(pair_id=pair_id, kind=kind, key=f"{kind}:{key}", **about)
    Notice.objects.bulk_create([notice], ignore_conflicts=True)


def remind_of_outcome(pair_id: UUID, card_id: UUID) -> None:
    """Remind a pair in its inbox to report whether another's Card worked."""
    leave_notice(pair_id, Notice.Kind.UNREPORTED_OUTCOME, card_id, card_id=card_id)


def end_reminder(pair_id: UUID, card_id: UUID) -> None:
    """Mark the pair's reminder as read, once it has reported an outcome."""
    key = f"{Notice.Kind.UNREPORTED_OUTCOME}:{card_id}"
    Notice.objects.filter(pair=pair_id, key=key, read_at=None).update(read_at=timezone.now())
