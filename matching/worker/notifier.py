"""Mailing each side of a new proposal or reveal. A mail carries the other's tags and no more."""

from django.core.mail import EmailMessage
from django.db.models import Q

from core.db import MATCHING_LOCK, writing
from core.outbox import MAIL, writer
from matching.mail import write_mail
from matching.matches import shown_sides
from matching.models import Notification, Side
from matching.moderation import frozen


def notify_next() -> bool:
    """Hand one notification to the mail queue, and say whether there was one."""
    if not Notification.objects.exists():
        return False
    with writing(MATCHING_LOCK):
        if notification := Notification.objects.order_by("due_at").first():
            label = f"side:{notification.side_id}"
            MAIL.labelled(label).delete()  # a reveal overtakes its proposal
            MAIL.queue(write_notification, {"side_id": notification.side_id}, label=label)
            notification.delete()
    return True


@writer("match-notification")
def write_notification(side_id: int) -> EmailMessage | None:
    """Write the mail about a proposal or a reveal.

    Returns None if it has been seen or has ended since, or if its owner could not accept it.
    """
    is_news = Q(status=Side.Status.NOTIFIED) | Q(
        ~frozen("need__identity"), status=Side.Status.PROPOSED
    )
    side = shown_sides().filter(is_news, pk=side_id).select_related("need").first()
    if side is None:
        return None
    tags = side.delivered["safe_tags"] if side.delivered else side.other.safe_tags
    context = {"revealed": bool(side.delivered), "tags": tags}
    return write_mail(side.own_email or side.need.email, "notification", context)
