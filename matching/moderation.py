"""Reports, the freezes that follow from them, and staff's reviews."""

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from core.db import MATCHING_LOCK, writing
from matching import policy
from matching.models import Contact, Identity, Mailbox, Match, Report, Review, Side
from pairgora_common.errors import Refusal, invalid
from pairgora_common.secrets.masking import mask_secrets


def is_frozen(identity: Identity) -> bool:
    """Whether any mailbox that the identity has verified is frozen."""
    return identity.contacts.filter(mailbox__frozen_at__isnull=False).exists()


def frozen(identity_field: str) -> Exists:
    """`is_frozen` as a condition on the identity in that field of a query."""
    contacts = Contact.objects.filter(identity=OuterRef(identity_field))
    return Exists(contacts.filter(mailbox__frozen_at__isnull=False))


def describe_freeze(identity: Identity) -> str:
    """Why the identity is frozen and what follows from that, or nothing if it is not."""
    frozen_contacts = identity.contacts.filter(mailbox__frozen_at__isnull=False)
    reviews = list(frozen_contacts.values_list("mailbox__reviewed_at", flat=True))
    if not reviews:
        return ""
    if any(reviews):
        reason = "The site's staff have frozen this account, and only they can lift that."
    else:
        reason = "Several people reported this account, so it is frozen until staff have looked."
    return f"{reason} It cannot publish, edit or accept, and its needs are matched with nobody."


def refuse_frozen(identity: Identity) -> None:
    if message := describe_freeze(identity):
        raise Refusal(403, "account_frozen", message)


def estranged(mailbox: Mailbox, mailbox_field: str) -> Exists:
    """A condition: one of the two mailboxes has reported the other, so they never meet again."""
    other = OuterRef(mailbox_field)
    either = Q(reporter=mailbox, reported=other) | Q(reporter=other, reported=mailbox)
    return Exists(Report.objects.filter(either))


def report_counterpart(side: Side, reason: str, note: str) -> bool:
    """File a report, under the write lock, and say whether the counterpart is frozen now."""
    reporter, reported = side.need.mailbox, side.other.mailbox
    shown = side.delivered or {"teaser": side.other.teaser, "safe_tags": side.other.safe_tags}
    Report.objects.get_or_create(
        match_id=side.match.public_id,
        reporter=reporter,
        defaults={
            "reported": reported,
            "reason": reason,
            "note": mask_secrets(note),
            "shown": {key: value for key, value in shown.items() if key != "contact"},
        },
    )
    # Whatever else is pending between the two ends here, and to the reported looks like silence.
    Side.objects.filter(
        need__mailbox=reporter,
        other__mailbox=reported,
        status__in=[Side.Status.PROPOSED, Side.Status.ACCEPTED],
    ).update(status=Side.Status.DECLINED)
    couple = Q(first__mailbox=reporter, second__mailbox=reported) | Q(
        first__mailbox=reported, second__mailbox=reporter
    )
    Match.objects.filter(couple, state=Match.State.CANDIDATE).update(state=Match.State.DROPPED)
    _freeze_if_reported_enough(reported)
    return reported.frozen_at is not None


def _freeze_if_reported_enough(mailbox: Mailbox) -> None:
    reporters = mailbox.reports.filter(review=None).values("reporter").distinct().count()
    if mailbox.frozen_at is None and reporters >= policy.REPORTS_TO_FREEZE:
        mailbox.frozen_at = timezone.now()
        mailbox.save(update_fields=["frozen_at"])


def review_mailbox(
    mailbox: Mailbox, staff: User, decision: str, reason: str, last_seen: int | None = None
) -> Review:
    """Freeze or unfreeze, and settle the open reports up to the id `last_seen`, or else all.

    Only reports that stay open count towards a freeze.
    """
    if not reason.strip():
        raise invalid("reason", "Give a reason; it goes into the log.")
    with writing(MATCHING_LOCK):
        review = Review.objects.create(
            mailbox=mailbox,
            staff=staff,
            staff_name=staff.get_username(),
            decision=decision,
            reason=reason,
        )
        seen = Q() if last_seen is None else Q(pk__lte=last_seen)
        mailbox.reports.filter(seen, review=None).update(review=review)
        is_frozen_now = decision == Review.Decision.FREEZE
        mailbox.frozen_at = mailbox.reviewed_at = review.created_at if is_frozen_now else None
        mailbox.save(update_fields=["frozen_at", "reviewed_at"])
        _freeze_if_reported_enough(mailbox)
    return review
