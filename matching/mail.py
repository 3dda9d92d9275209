"""Matching's mail. It leaves through the site's queue."""

from collections.abc import Mapping

from django.core.mail import EmailMessage

from core.links import absolute_url
from core.outbox import mail_from_template, queue_mail


def write_mail(address: str, template: str, context: Mapping[str, object]) -> EmailMessage:
    facts = {**context, "about_url": absolute_url("/matching")}
    return mail_from_template(address, f"matching/mail/{template}.txt", facts)


def send_mail(
    address: str, template: str, context: Mapping[str, object], message_id: str | None = None
) -> bool:
    """Queue a mail. The result says that the queue took it, which it always does."""
    message = write_mail(address, template, context)
    if message_id:
        message.extra_headers["Message-ID"] = message_id
    queue_mail(message)
    return True
